"""Reading sequences of labels. docs/formats.md describes the files."""

import gzip
import io
import unicodedata
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.io.files import (
    NPY_MAGIC,
    FilePath,
    blaming,
    parse_npy,
    read_bytes,
    read_stream,
)
from qcircsim.io.integers import plain_integers
from qcircsim.io.labels import Binning, to_sequences
from qcircsim.io.tables import column_cells
from qcircsim.io.text import LAYOUTS, Cells, plain_cells
from qcircsim.models.alphabet import Label
from qcircsim.support import limits
from qcircsim.support.arguments import Array, choice
from qcircsim.support.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"


def read_sequences(
    path: FilePath,
    *,
    column: str | int | None = None,
    id_column: str | int | None = None,
    alphabet: Iterable[Label] | None = None,
    layout: str | None = None,
    missing: str = "error",
    edges: ArrayLike | None = None,
    quantiles: int | ArrayLike | None = None,
    event_width: float | None = None,
) -> list[list[Label]]:
    """The sequences in a text, CSV, TSV, FASTA, PAutomaC or .npy file, which may be gzipped.

    The format is told from the contents. A file that could mean two things is refused.

    Args:
        path: The file.
        column: The table's column: a name in its header, or a position from 0.
        id_column: A column whose values tell the table's sequences apart.
        alphabet: The labels to expect, which settles most ambiguity.
        layout: "lines" for a sequence of separated symbols on each line, "characters" for a
            sequence of characters on each line, or "column" for one symbol on each line.
        missing: "error", "split" to end a sequence at each missing value, or "keep" if text such
            as NA is a symbol.
        edges: Bin numbers. Symbol i is for ``edges[i-1] <= value < edges[i]``.
        quantiles: Bin numbers into this many equally full bins, or at these quantiles.
        event_width: The numbers are times of events. Count them in bins of this width.
    """
    choice("missing", missing, ("error", "split", "keep"))
    if layout is not None:
        choice("layout", layout, LAYOUTS)
    if id_column is not None and column is None:
        raise InputError("column is required with id_column, but is not given.")
    binning = Binning(edges, quantiles, event_width)
    known = set() if alphabet is None else set(map(str, alphabet))
    with blaming(path):
        content = _unpacked(read_bytes(path, limits.SEQUENCE_FILE))
        if content.startswith(NPY_MAGIC):
            array = _array(parse_npy(content), column)
            if array.dtype.kind in "iu" and array.size and not binning:
                return array.tolist()
            cells = Cells(array.astype(str).tolist(), range(1, len(array) + 1))
        elif column is None:
            if not binning and (sequences := plain_integers(content, layout)):
                return sequences
            cells = plain_cells(_text(content), layout, known, numeric=bool(binning))
        else:
            cells = column_cells(
                _text(content), column, id_column, layout, known, numeric=bool(binning)
            )
        return to_sequences(cells, known, missing, binning)


def _unpacked(content: bytes) -> bytes:
    if not content.startswith(GZIP_MAGIC):
        return content
    try:
        return read_stream(gzip.GzipFile(fileobj=io.BytesIO(content)), limits.SEQUENCE_FILE)
    except (EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged or cut off: {error}.") from None


def _text(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"The file must be text in UTF-8, but line {line} is not. Save it as CSV UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(
            "The file must be text in UTF-8, but holds zero bytes. Save it as CSV UTF-8."
        )
    return unicodedata.normalize("NFC", text)


def _array(array: Array, column: str | int | None) -> Array:
    """The sequences, as rows."""
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufUS":
        raise InputError(
            f"The array must have one or two axes of labels, but has shape {array.shape} and "
            f"type {array.dtype}."
        )
    if column is not None:
        if array.ndim != 2 or not str(column).isdecimal() or int(column) >= array.shape[1]:
            raise InputError(
                f"column must be a position in an array of shape {array.shape}, but is {column!r}."
            )
        array = array[:, int(column)]
    return np.atleast_2d(array.astype(np.uint8) if array.dtype == bool else array)
