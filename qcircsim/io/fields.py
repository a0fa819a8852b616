"""The small parts of a typed model: numbers, rows, and names that refer to states."""

import contextlib
import reprlib
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from qcircsim.models.alphabet import Alphabet, Label, checked_labels, plain_label
from qcircsim.support.errors import InputError


def typed_number(value: Any) -> float:
    """A number, or text such as "1/3". Anything else gives NaN, which fails every comparison."""
    if isinstance(value, bool):
        return np.nan
    try:
        return float(Fraction(value) if isinstance(value, str) and "/" in value else value)
    except (TypeError, ValueError, ArithmeticError):
        return np.nan


def typed_array(value: Any, name: str) -> Any:
    """Nested lists, whose entries may be text such as "1/3" or "0.5-2j", as an array.

    Lists that make no array are returned as they are, for the model to explain.
    """
    try:
        array = np.asarray(value)
    except ValueError:
        return value
    if array.dtype.kind != "U":
        return array if array.ndim else value
    return np.reshape([_entry(text, name) for text in array.ravel().tolist()], array.shape)


def probability(value: Any, name: str) -> float:
    if not 0 <= (chance := typed_number(value)) <= 1 + 1e-6:
        raise InputError(
            f'{name} must end in a probability from 0 to 1, such as 0.25 or "1/4", but ends in '
            f"{reprlib.repr(value)}."
        )
    return chance


def named_rows(rows: Any, name: str, fields: tuple[str, ...]) -> dict[str, list[Any]]:
    """Each row by its place, such as ``edges[2]``. A row is a list, or an object of the fields."""
    if not isinstance(rows, list) or not rows:
        raise InputError(f"{name} must be a non-empty list, but is {reprlib.repr(rows)}.")
    named = {}
    for index, row in enumerate(rows):
        if isinstance(row, dict) and row.keys() == set(fields):
            row = [row[field] for field in fields]
        if not isinstance(row, list) or len(row) != len(fields):
            raise InputError(
                f"{name}[{index}] must be [{', '.join(fields)}], but is {reprlib.repr(row)}."
            )
        named[f"{name}[{index}]"] = row
    return named


def initial_distribution(initial: Any, state_index: dict[str, int]) -> Any:
    """A list of probabilities, a state's name, or probabilities by name."""
    if initial is None:
        return None
    if isinstance(initial, list):
        return [probability(weight, f"initial[{index}]") for index, weight in enumerate(initial)]
    by_name = initial if isinstance(initial, dict) else {plain_label(initial, "initial"): 1}
    distribution = np.zeros(len(state_index))
    for state, weight in by_name.items():
        index = find(state, state_index, "initial", "one of the states")
        distribution[index] = probability(weight, f"initial[{state!r}]")
    return distribution


def declared(labels: Any, name: str) -> Alphabet | None:
    if labels is None:
        return None
    if not isinstance(labels, list | str) or not labels:
        raise InputError(f"{name} must be a list of labels, but is {reprlib.repr(labels)}.")
    return checked_labels(labels, len(labels), name)


def inferred_states(left: Iterable[Label], entered: Iterable[Label]) -> Alphabet:
    """The states in the order in which they are first left.

    A misspelling would pass for one more state, which nothing enters. So look-alikes are refused.
    """
    states = {_key(state): state for state in left}
    targets = set(map(_key, entered))
    alike = {_skeleton(key): state for key, state in states.items() if key in targets}
    for key, state in states.items():
        if key not in targets and _skeleton(key) in alike:
            raise InputError(
                f"The state {state!r} is never entered, and looks like {alike[_skeleton(key)]!r}. "
                'Spell the two alike, or list both in "states".'
            )
    return tuple(states.values())


def positions(labels: Alphabet) -> dict[str, int]:
    return {_key(label): position for position, label in enumerate(labels)}


def find(label: Label, index: dict[str, int], name: str, required: str) -> int:
    if _key(label) not in index:
        raise InputError(
            f"{name} must name {required}, {reprlib.repr(list(index))}, but names {label!r}. "
            "It may be misspelled."
        )
    return index[_key(label)]


def _key(label: Label) -> str:
    """Editors differ in whether they write an accented letter as one character or as two."""
    return unicodedata.normalize("NFC", str(label))


def _skeleton(key: str) -> str:
    return unicodedata.normalize("NFKC", key).casefold().strip(" .,;")


def _entry(text: str, name: str) -> complex:
    if np.isfinite(real := typed_number(text)):
        return real
    with contextlib.suppress(ValueError):
        return complex(text.replace(" ", "").replace("i", "j"))
    raise InputError(
        f'{name} must hold numbers, such as 0.5, "1/2" or "1-2j", but holds {reprlib.repr(text)}.'
    )
