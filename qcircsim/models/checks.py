"""Checks on the arrays that define a model, with errors that name the place and likely cause."""

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

ROUND_OFF = 2e-14
SINGLE_PRECISION = 1e-6
MAX_ROUNDING = 0.05


def numeric_array(value: ArrayLike, name: str, *, real: bool = False) -> Array:
    """A finite array of doubles that shares nothing with ``value``, complex only if needed."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} must be rectangular, but {_ragged_place(value, name)}.") from None
    limits.TENSOR.check(name, array.size)
    try:
        if array.dtype.kind not in "biufcO":
            raise TypeError
        array = array.astype(float if array.dtype.kind in "biuf" else complex, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must hold numbers, but is {reprlib.repr(value)}.") from None
    refuse_entries(array, ~np.isfinite(array), name, "be finite", "A 0/0 or a gap may cause this.")
    if real:
        refuse_entries(array, array.imag != 0, name, "be real", "Amplitudes need a QuantumModel.")
    return array if np.iscomplexobj(array) and array.imag.any() else array.real.copy()


def _ragged_place(value: Any, name: str) -> str:
    level = [(name, value)]
    while level:
        lengths = [
            len(item) if isinstance(item, list | tuple | np.ndarray) else 0 for _, item in level
        ]
        usual = max(set(lengths), key=lengths.count)
        for (place, _), length in zip(level, lengths, strict=True):
            if length != usual:
                reference = level[lengths.index(usual)][0]
                return f"it is ragged: {place} has {length} entries and {reference} has {usual}"
        level = [(f"{place}[{i}]", item[i]) for place, item in level for i in range(usual)]
    return "it is ragged"


def refuse_entries(array: Array, wrong: Array, name: str, rule: str, advice: str) -> None:
    """Raise an error that points at the first wrong entry, if there is one."""
    if wrong.any():
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        index = "".join(f"[{i}]" for i in place)
        raise InputError(f"{name} must {rule}, but {name}{index} is {array[place]:g}. {advice}")


def check_tensor_shape(tensor: Array, name: str, layouts: dict[int, str]) -> None:
    """Require a non-empty stack of square matrices, in one of ``layouts`` by number of axes."""
    if tensor.ndim not in layouts or tensor.shape[-1] != tensor.shape[-2] or tensor.size == 0:
        symbol_last = tensor.ndim == 3 and tensor.shape[0] == tensor.shape[1]
        raise InputError(
            f"{name} must be indexed {' or '.join(layouts.values())}, with square matrices, but "
            f"has shape {tensor.shape}." + (" The symbol's axis goes first." * symbol_last)
        )
    limits.MEMORY.check(name, tensor.shape[-1])
    limits.ALPHABET.check(name, len(tensor))


def rounding_error(values: Array) -> Array:
    """How far each entry may be from the truth, if it was rounded to 3, 4, 5 or 6 decimals."""
    if np.iscomplexobj(values):
        return np.hypot(rounding_error(values.real), rounding_error(values.imag))
    error = np.zeros(values.shape)
    for decimals in (6, 5, 4, 3):
        error[np.abs(values - values.round(decimals)) < 1e-12] = 0.5 * 10.0**-decimals
    return np.where(values == 0, 0, error)


def sums_to_one(columns: Array) -> Array:
    """Which columns sum to 1, within the rounding that their digits show."""
    excess = np.abs(columns.sum(axis=0) - 1)
    if excess.max() <= SINGLE_PRECISION:
        return excess <= SINGLE_PRECISION
    return (
        excess <= np.minimum(rounding_error(columns).sum(axis=0), MAX_ROUNDING) + SINGLE_PRECISION
    )


def probability_array(value: ArrayLike, name: str) -> Array:
    """A real array without negative entries. Round-off below zero is cleared."""
    array = numeric_array(value, name, real=True)
    advice = "Rates, logarithms and amplitudes are not probabilities."
    refuse_entries(array, array < -ROUND_OFF, name, "not be negative", advice)
    return np.maximum(array, 0)


def renormalized(columns: Array, explain: Callable[[int, float], str]) -> Array:
    """Scale each column to sum 1. ``explain(column, total)`` words the error for one too far."""
    totals = columns.sum(axis=0)
    if not (valid := sums_to_one(columns)).all():
        wrong = int(valid.argmin())
        raise InputError(explain(wrong, totals[wrong]))
    # Exact input is left untouched, so that saving and loading change nothing.
    return columns / np.where(np.abs(totals - 1) > ROUND_OFF, totals, 1)


def distribution(value: ArrayLike, name: str, size: int | None = None) -> Array:
    """A probability vector."""
    vector = probability_array(value, name)
    if vector.ndim != 1 or vector.size == 0 or size not in (None, len(vector)):
        count = "" if size is None else f"{size} "
        raise InputError(
            f"{name} must be a list of {count}probabilities, but has shape {vector.shape}."
        )
    columns = renormalized(
        vector[:, None], lambda _, total: f"{name} must sum to 1, but sums to {total:.6g}."
    )
    return columns[:, 0]


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
