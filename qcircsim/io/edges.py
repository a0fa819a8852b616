"""An HMM as a list of edges: from, symbol, to, probability."""

import reprlib
from fractions import Fraction
from typing import Any

import numpy as np

from qcircsim.models.alphabet import Alphabet, Label, checked_labels, plain_label, sorted_labels
from qcircsim.models.hmm import HMM
from qcircsim.support import limits
from qcircsim.support.errors import InputError

FIELDS = ("from", "symbol", "to", "probability")


def to_edges(hmm: HMM) -> list[list[Label]]:
    outgoing = hmm.transitions.transpose(2, 0, 1)
    return [
        [hmm.states[old], hmm.alphabet[symbol], hmm.states[new], float(outgoing[old, symbol, new])]
        for old, symbol, new in zip(*np.nonzero(outgoing), strict=True)
    ]


def from_edges(edges: Any, initial: Any, alphabet: Any, states: Any) -> HMM:
    """By default the alphabet is sorted, and the states are in the order in which they are left."""
    if not isinstance(edges, list) or not edges:
        raise InputError(f"edges must be a non-empty list, but is {reprlib.repr(edges)}.")
    rows = [_edge(edge, f"edges[{index}]") for index, edge in enumerate(edges)]
    left = {str(old): old for old, *_ in rows}
    states = _declared(states, "states") or tuple(left.values())
    alphabet = _declared(alphabet, "alphabet") or sorted_labels(row[1] for row in rows)
    limits.MEMORY.check("The model", len(states))
    limits.TENSOR.check("The model", len(alphabet) * len(states) ** 2)

    state_index, symbol_index = _index(states), _index(alphabet)
    transitions = np.zeros((len(alphabet), len(states), len(states)))
    seen: dict[tuple[int, int, int], int] = {}
    for index, (old, symbol, new, probability) in enumerate(rows):
        name = f"edges[{index}]"
        place = (
            _find(symbol, symbol_index, name, "a symbol of the alphabet"),
            _find(new, state_index, name, "a state that some edge leaves"),
            _find(old, state_index, name, "one of the states"),
        )
        if seen.setdefault(place, index) != index:
            raise InputError(f"{name} repeats edges[{seen[place]}]: {old!r}, {symbol!r}, {new!r}.")
        transitions[place] = probability
    return HMM(transitions, _initial(initial, state_index), alphabet, states=states)


def _edge(edge: Any, name: str) -> tuple[Label, Label, Label, float]:
    if isinstance(edge, dict) and edge.keys() == set(FIELDS):
        edge = [edge[field] for field in FIELDS]
    if not isinstance(edge, list) or len(edge) != len(FIELDS):
        raise InputError(f"{name} must be [{', '.join(FIELDS)}], but is {reprlib.repr(edge)}.")
    old, symbol, new = (plain_label(label, name) for label in edge[:3])
    return old, symbol, new, _probability(edge[3], name)


def _probability(value: Any, name: str) -> float:
    """A number, or text such as "1/3"."""
    try:
        probability = float(Fraction(value) if isinstance(value, str) and "/" in value else value)
    except (TypeError, ValueError, ArithmeticError):
        probability = np.nan
    if isinstance(value, bool) or not 0 <= probability <= 1 + 1e-6:
        raise InputError(
            f'{name} must end in a probability from 0 to 1, such as 0.25 or "1/4", but ends in '
            f"{reprlib.repr(value)}."
        )
    return probability


def _initial(initial: Any, state_index: dict[str, int]) -> Any:
    """A list of probabilities, a state's name, or probabilities by name."""
    if initial is None or isinstance(initial, list):
        return initial
    by_name = initial if isinstance(initial, dict) else {plain_label(initial, "initial"): 1}
    distribution = np.zeros(len(state_index))
    for state, weight in by_name.items():
        index = _find(state, state_index, "initial", "one of the states")
        distribution[index] = _probability(weight, f"initial[{state!r}]")
    return distribution


def _declared(labels: Any, name: str) -> Alphabet | None:
    if labels is None:
        return None
    if not isinstance(labels, list | str) or not labels:
        raise InputError(f"{name} must be a list of labels, but is {reprlib.repr(labels)}.")
    return checked_labels(labels, len(labels), name)


def _index(labels: Alphabet) -> dict[str, int]:
    return {str(label): position for position, label in enumerate(labels)}


def _find(label: Label, index: dict[str, int], name: str, required: str) -> int:
    if str(label) not in index:
        raise InputError(
            f"{name} must name {required}, {reprlib.repr(list(index))}, but names {label!r}. "
            "It may be misspelled."
        )
    return index[str(label)]
