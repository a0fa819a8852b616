"""An HMM as a list of edges: from, symbol, to, probability."""

from typing import Any

import numpy as np

from qcircsim.io import fields
from qcircsim.models.alphabet import Label, plain_label, sorted_labels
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
    rows = {
        name: _edge(row, name) for name, row in fields.named_rows(edges, "edges", FIELDS).items()
    }
    left, symbols, entered, _ = zip(*rows.values(), strict=True)
    states = fields.declared(states, "states") or fields.inferred_states(left, entered)
    alphabet = fields.declared(alphabet, "alphabet") or sorted_labels(symbols)
    limits.MEMORY.check("The model", len(states))
    limits.TENSOR.check("The model", len(alphabet) * len(states) ** 2)

    state_index, symbol_index = fields.positions(states), fields.positions(alphabet)
    transitions = np.zeros((len(alphabet), len(states), len(states)))
    seen: dict[tuple[int, int, int], str] = {}
    for name, (old, symbol, new, probability) in rows.items():
        place = (
            fields.find(symbol, symbol_index, name, "a symbol of the alphabet"),
            fields.find(new, state_index, name, "a state that some edge leaves"),
            fields.find(old, state_index, name, "one of the states"),
        )
        if seen.setdefault(place, name) != name:
            raise InputError(f"{name} repeats {seen[place]}: {old!r}, {symbol!r}, {new!r}.")
        transitions[place] = probability
    initial = fields.initial_distribution(initial, state_index)
    return HMM(transitions, initial, alphabet, states=states)


def _edge(row: list[Any], name: str) -> tuple[Label, Label, Label, float]:
    old, symbol, new = (plain_label(label, name) for label in row[:3])
    return old, symbol, new, fields.probability(row[3], name)
