"""Opening files: bounded reads, atomic writes, and errors that name the file."""

import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.support.limits import Limit

FilePath: TypeAlias = str | os.PathLike[str]

NPY_MAGIC = b"\x93NUMPY"


@contextmanager
def blaming(path: FilePath) -> Iterator[None]:
    """Put the file's name before any error about it or its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error


def read_bytes(path: FilePath, limit: Limit) -> bytes:
    limit.check("The file", Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        return read_stream(file, limit)


def read_stream(stream: io.BufferedIOBase, limit: Limit) -> bytes:
    """Pipes and gzip tell no size beforehand, so they are read in blocks, up to the limit."""
    blocks: list[bytes] = []
    while block := stream.read(2**26):
        blocks.append(block)
        limit.check("The file", sum(map(len, blocks)))
    return b"".join(blocks)


def parse_npy(content: bytes) -> Array:
    try:
        return np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # A damaged header fails in the tokenizer, the parser or malloc.
        raise InputError(f"The file must be a plain .npy array, but: {error}") from None


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A file that replaces ``path`` once it is complete. A failure leaves ``path`` as it was."""
    with blaming(path):
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as file:  # A device or a pipe must not be replaced.
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def check_writable(path: FilePath) -> None:
    """Refuse a path now that `atomic_write` would refuse after the work is done."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path} must be a file to write, but is a folder.")
    if not target.parent.is_dir():
        raise InputError(f"{path} cannot be written, because its folder does not exist.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"{path} cannot be written: permission denied.")
