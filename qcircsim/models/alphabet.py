"""Alphabets, and sequences of labels as arrays of indices.

A label is a string or a number. Two labels are the same if they are written the same, which is
how digits read from text match integer labels.
"""

import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np

from qcircsim.linalg.matrices import bit_count
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

Label: TypeAlias = int | float | str
Alphabet: TypeAlias = tuple[Label, ...]
Data: TypeAlias = str | Iterable[Any]


def plain_label(value: object, name: str) -> Label:
    """``value`` as a Python string or number. Whole numbers become integers."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    if (isinstance(value, str) and value) or (isinstance(value, float) and np.isfinite(value)):
        return value
    raise InputError(
        f"{name} must hold non-empty strings or finite numbers, but holds {reprlib.repr(value)}."
    )


def checked_labels(labels: Iterable[Label] | None, size: int, name: str) -> Alphabet:
    """``size`` distinct labels; ``0 .. size-1`` by default."""
    if labels is None:
        return tuple(range(size))
    if not isinstance(labels, Iterable) or isinstance(labels, set | frozenset):
        raise InputError(f"{name} must be a list of labels, in order, but is {labels!r}.")
    plain = tuple(plain_label(label, name) for label in labels)
    if len(plain) != size:
        raise InputError(f"{name} must have {size} labels, but has {len(plain)}.")
    repeated, count = Counter(map(str, plain)).most_common(1)[0]
    if count > 1:
        raise InputError(f"{name} must have distinct labels, but has {repeated!r} {count} times.")
    return plain


def sorted_labels(labels: Iterable[Label]) -> Alphabet:
    """The distinct labels: numbers in order, then strings in order."""
    distinct = {str(label): label for label in labels}.values()
    return tuple(sorted(distinct, key=lambda label: (isinstance(label, str), label)))


def joint_alphabet(first: Alphabet, second: Alphabet) -> Alphabet:
    """``first``, followed by the labels that only ``second`` has."""
    known = set(map(str, first))
    return (*first, *(label for label in second if str(label) not in known))


def spell(labels: Iterable[Label]) -> str:
    """A word as text, with spaces only if a label is longer than one character."""
    parts = [str(label) for label in labels]
    return ("" if all(len(part) == 1 for part in parts) else " ").join(parts)


def is_default(alphabet: Alphabet) -> bool:
    return alphabet == tuple(range(len(alphabet)))


def symbol_bits(alphabet_size: int) -> int:
    """The number of bits in which a circuit records one symbol."""
    return max(1, bit_count(alphabet_size))


def with_invalid_codes(alphabet: Alphabet) -> Alphabet:
    """The alphabet, followed by a label for each bit pattern that stands for no symbol."""
    codes = range(len(alphabet), 2 ** symbol_bits(len(alphabet)))
    if is_default(alphabet):
        return (*alphabet, *codes)
    mark = "?"
    while any(f"{mark}{code}" in alphabet for code in codes):
        mark += "?"
    return (*alphabet, *(f"{mark}{code}" for code in codes))


def index_dtype(alphabet_size: int) -> np.dtype[Any]:
    return np.min_scalar_type(alphabet_size - 1)


def to_labels(indices: Array, alphabet: Alphabet) -> Array:
    """The labels that ``indices`` stand for."""
    if is_default(alphabet):
        return indices.astype(index_dtype(len(alphabet)), copy=False)
    uniform = len({type(label) for label in alphabet}) == 1
    return np.array(alphabet, dtype=None if uniform else object)[indices]


@dataclass(frozen=True)
class Encoded:
    """Sequences laid end to end. Sequence ``i`` is ``indices[offsets[i]:offsets[i + 1]]``."""

    indices: Array
    offsets: Array

    @classmethod
    def from_rows(cls, rows: Array) -> "Encoded":
        return cls(rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def steps(self, begin: int, end: int) -> Array:
        """For each position from ``begin`` to ``end``, its step within its own sequence."""
        first, last = np.searchsorted(self.offsets, [begin, end - 1], side="right")
        starts = self.offsets[first - 1 : last]
        counts = np.diff(np.maximum(starts, begin), append=end)
        return np.arange(begin, end) - np.repeat(starts, counts)

    def groups(self) -> list["Encoded"]:
        """Runs of whole sequences to work on in parallel. They depend on the data alone."""
        count = int(np.clip(self.offsets[-1] // 2**14, 1, 8))
        cuts = np.searchsorted(self.offsets, np.arange(count) * self.offsets[-1] / count)
        cuts = np.unique([*cuts, len(self)])
        return [Encoded(self.indices, self.offsets[a : b + 1]) for a, b in pairwise(cuts)]


def encode(
    data: Data, alphabet: Alphabet, name: str = "data", *, invalid_codes: bool = False
) -> Encoded:
    """Look up each label. A string or flat list is one sequence; a nested one is several.

    With ``invalid_codes``, the labels that `with_invalid_codes` adds are accepted too.
    """
    required = reprlib.repr(list(alphabet))
    alphabet = with_invalid_codes(alphabet) if invalid_codes else alphabet
    labels, lengths = _flatten(data, name)
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    limits.SYMBOLS.check(name, len(labels))
    dtype = index_dtype(len(alphabet))
    if len(labels) == 0:
        return Encoded(np.zeros(0, dtype), offsets)
    integers = isinstance(labels, np.ndarray) and labels.dtype.kind in "iub"
    if integers and is_default(alphabet) and 0 <= np.min(labels) <= np.max(labels) < len(alphabet):
        return Encoded(np.ascontiguousarray(labels, dtype), offsets)

    distinct, codes = _factorize(labels, name)
    index = {str(label): position for position, label in enumerate(alphabet)}
    table = np.zeros(len(distinct), dtype)
    for code, value in enumerate(distinct):
        label = plain_label(value, name)
        if str(label) not in index:
            position = int(np.argmax(codes == code))
            sequence = np.searchsorted(offsets, position, side="right") - 1
            raise InputError(
                f"{name} must use the model's alphabet {required}, but has "
                f"{reprlib.repr(label)} at step {position - offsets[sequence]} of sequence "
                f"{sequence}.{_string_hint(label, index)}"
            )
        table[code] = index[str(label)]
    return Encoded(table[codes], offsets)


def labels_in(data: Data) -> Alphabet:
    """The distinct labels of the data, sorted."""
    labels, _ = _flatten(data, "data")
    plain = isinstance(labels, np.ndarray) and labels.dtype != object
    distinct = _distinct(np.asarray(labels)) if plain else _factorize(labels, "data")[0]
    return sorted_labels(plain_label(value, "data") for value in distinct)


def _distinct(array: Array) -> Array:
    """Without a sort, if the first integers already fill the range of all."""
    early = np.unique(array[:4096])
    if (
        array.size
        and array.dtype.kind in "iu"
        and len(early) == 1 + int(array.max()) - int(array.min())
    ):
        return early
    return np.unique(array)


def _string_hint(label: Label, index: dict[str, int]) -> str:
    if isinstance(label, str) and all(character in index for character in label):
        return " A flat list is one sequence: write several as [list(text) for text in texts]."
    return ""


def _flatten(data: Data, name: str) -> tuple[Array | list[Any], Sequence[int] | Array]:
    """All labels in order, and the length of each sequence."""
    if isinstance(data, str):
        return np.frombuffer(data.encode("utf-32-le"), "<U1"), [len(data)]
    if hasattr(data, "__array__") and (array := np.asarray(data)).dtype != object:
        if array.ndim not in (1, 2):
            raise InputError(f"{name} must have one or two axes, but has shape {array.shape}.")
        rows = np.atleast_2d(array)
        return rows.ravel(), np.full(len(rows), rows.shape[1])
    if not isinstance(data, Iterable) or isinstance(data, dict | set | bytes):
        raise InputError(f"{name} must be a sequence or a list of them, not {type(data).__name__}.")
    items = list(array if hasattr(data, "__array__") else data)
    kinds = {issubclass(kind, list | tuple | np.ndarray | range) for kind in set(map(type, items))}
    if True not in kinds:
        return _joined([items]), [len(items)]
    if False in kinds:
        raise InputError(f"{name} must hold either labels or sequences, but mixes the two.")
    lengths = [len(item) for item in items]
    if all(isinstance(item, np.ndarray) and item.ndim == 1 for item in items):
        return np.concatenate(items), lengths
    return _joined(items), lengths


def _joined(sequences: list[Any]) -> Array | list[Any]:
    """Lists of small integers become bytes, which is several times faster than any other way."""
    if all(type(each) is list for each in sequences):
        with suppress(TypeError, ValueError):
            return np.frombuffer(b"".join(map(bytes, sequences)), np.uint8)
    return list(chain.from_iterable(sequences))


def _factorize(labels: Array | list[Any], name: str) -> tuple[list[Any], Array]:
    """The distinct values, and the position among them of each label."""
    if isinstance(labels, np.ndarray) and labels.dtype != object:
        distinct = _distinct(labels)
        return distinct.tolist(), np.searchsorted(distinct, labels)
    try:
        codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    except TypeError:
        raise InputError(f"{name} must be nested at most two deep, but is deeper.") from None
    return list(codes), np.fromiter(map(codes.__getitem__, labels), np.intp, len(labels))
