"""Writing sequences of labels, in forms that `read_sequences` reads back."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from qcircsim.io.files import FilePath, atomic_write
from qcircsim.io.integers import LAYOUT_LINE
from qcircsim.io.labels import GUARDED
from qcircsim.linalg.matrices import bit_count
from qcircsim.models.alphabet import (
    Alphabet,
    Data,
    Label,
    encode,
    labels_in,
    to_labels,
    with_invalid_codes,
)
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress

# This many symbols stay in the processor's cache.
PIECE = 2**15
SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_sequences(data: Data, path: FilePath) -> None:
    """Write one sequence per line, as .txt, .csv or .tsv, or an array as .npy. It is atomic."""
    alphabet = labels_in(data)
    encoded = encode(data, alphabet)
    lengths = np.diff(encoded.offsets)
    if not lengths.size or not lengths.all():
        raise InputError("data must hold at least one symbol in each sequence, but does not.")
    if np.ptp(lengths) == 0:
        write_chunks([encoded.indices], (len(lengths), int(lengths[0])), alphabet, path)
        return
    check_sequence_path(path, alphabet)
    if (suffix := Path(path).suffix.lower()) == ".npy":
        raise InputError("Sequences in a .npy file must be equally long, but are not. Use .txt.")
    with atomic_write(path) as file:
        table = _cell_table(alphabet, SEPARATORS.get(suffix, " "))
        file.write(LAYOUT_LINE + _text(encoded.indices, encoded.offsets[1:] - 1, table))


def check_sequence_path(path: FilePath, alphabet: Alphabet) -> None:
    """Refuse a file that cannot hold such sequences."""
    suffix = Path(path).suffix.lower()
    if suffix in (".gz", ".json", ".npz", ".xlsx"):
        raise InputError(
            f"Sequences are written as .txt, .csv, .tsv or .npy, but the file is {path}."
        )
    for label in () if suffix == ".npy" else alphabet:
        _cell(label)


def save_sequences(sequences: Array, alphabet: Alphabet, path: FilePath) -> None:
    """Write an array of labels, as `sample` and `run` give them."""
    indices = encode(sequences, alphabet, invalid_codes=True).indices.reshape(sequences.shape)
    labels = alphabet if indices.max() < len(alphabet) else with_invalid_codes(alphabet)
    write_chunks([indices], sequences.shape, labels, path)


def write_chunks(
    chunks: Iterable[Array], shape: tuple[int, ...], alphabet: Alphabet, path: FilePath
) -> None:
    """Write chunks of indices, in reading order, as .npy or else as text. The write is atomic."""
    check_sequence_path(path, alphabet)
    suffix = Path(path).suffix.lower()
    chunks = _tracked(chunks, math.prod(shape))
    with atomic_write(path) as file:
        if suffix != ".npy":
            write_text(chunks, shape[1], alphabet, file, SEPARATORS.get(suffix, " "))
            return
        labels = to_labels(np.arange(len(alphabet)), alphabet)
        labels = labels.astype(str) if labels.dtype == object else labels
        header = {"descr": labels.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for chunk in chunks:
            file.write(labels[chunk].tobytes())


def write_text(
    chunks: Iterable[Array], steps: int, alphabet: Alphabet, file: BinaryIO, separator: str = " "
) -> None:
    """One sequence per line."""
    table, written = _cell_table(alphabet, separator), 0
    if steps <= 2 or any(isinstance(label, str) for label in alphabet):
        file.write(LAYOUT_LINE)
    for chunk in filter(np.size, chunks):
        for piece in np.split(chunk.ravel(), range(PIECE, chunk.size, PIECE)):
            file.write(_text(piece, slice(steps - 1 - written % steps, None, steps), table))
            written += piece.size


def _tracked(chunks: Iterable[Array], total: int) -> Iterator[Array]:
    with progress("Writing", total) as report:
        for chunk in chunks:
            yield chunk
            report(chunk.size)


def _cell_table(alphabet: Alphabet, separator: str) -> Array:
    """Each symbol's bytes within a line and at its end, padded so that text is a table lookup."""
    cells = [_cell(label).encode() for label in alphabet]
    table = np.array([[cell + end.encode() for cell in cells] for end in (separator, "\n")])
    return table.astype(f"S{1 << bit_count(table.itemsize)}")


def _text(indices: Array, line_ends: Array | slice, table: Array) -> bytes:
    text = table[0].take(indices)
    text[line_ends] = table[1].take(indices[line_ends])
    return text.tobytes().translate(None, b"\0")


def _cell(label: Label) -> str:
    if not isinstance(label, str):
        return str(label)
    if not label.isprintable() or label != label.strip():
        raise InputError(
            f"A label in text must be printable and unpadded, but one is {label!r}. Use .npy."
        )
    text = f"'{label}" if GUARDED.match(f"'{label}") else label
    return '"' + text.replace('"', '""') + '"' if set(text) & set(' ,;|"#') else text
