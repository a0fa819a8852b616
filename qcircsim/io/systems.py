"""Systems in continuous time, which a file gives together with the width of a bin."""

import reprlib
from typing import Any

import numpy as np

from qcircsim.dynamics.jump_process import JumpProcess
from qcircsim.dynamics.lindbladian import Lindbladian
from qcircsim.io import fields
from qcircsim.models.alphabet import Alphabet, plain_label
from qcircsim.models.hmm import HMM
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError


def from_hamiltonian(document: dict[str, Any]) -> QuantumModel:
    """A monitored Lindbladian. Its complex arrays must have been decoded."""
    system = Lindbladian(document["hamiltonian"], document["jumps"])
    return system.discretize(
        _dt(document),
        order=document.get("order"),
        efficiency=fields.typed_array(document.get("efficiency", 1), "efficiency"),
        max_count=_max_count(document),
        initial=document["initial"],
        alphabet=document.get("alphabet"),
    )


def from_rates(document: dict[str, Any]) -> HMM:
    """A jump process. By default its states are in the order in which they are left."""
    rows = fields.named_rows(document["rates"], "rates", ("from", "to", "rate"))
    states = fields.declared(document.get("states"), "states") or _states(rows, document)
    limits.MEMORY.check("The model", len(states))
    index = fields.positions(states)
    rates = np.zeros((len(states), len(states)))
    for place, name in _places(rows, index).items():
        rates[place] = _rate(rows[name][2], name)
    watched = _watched(document.get("watched"), rates, index)
    unwatched_loops = np.diag(rates if watched is None else rates - watched)
    if unwatched_loops.any():
        raise InputError(
            f"rates has a jump from {states[unwatched_loops.argmax()]!r} to itself, which has no "
            'effect unless it is "watched".'
        )
    return JumpProcess(rates - np.diag(np.diag(rates)), states=states).discretize(
        _dt(document),
        labels=_labels(document.get("labels"), index),
        watched=watched,
        max_count=_max_count(document),
        initial=fields.initial_distribution(document.get("initial"), index),
    )


def _dt(document: dict[str, Any]) -> float:
    if not 0 < (dt := fields.typed_number(document.get("dt"))) < np.inf:
        given = reprlib.repr(document["dt"]) if "dt" in document else "missing"
        raise InputError(f"dt, the time between symbols, must be a number above 0, but is {given}.")
    return dt


def _max_count(document: dict[str, Any]) -> Any:
    count = fields.typed_number(document.get("max_count"))
    return int(count) if count.is_integer() else document.get("max_count")


def _states(rows: dict[str, list[Any]], document: dict[str, Any]) -> Alphabet:
    """Rates have no sum to check, so a misspelled state would quietly cut a jump out."""
    left, entered = ([plain_label(row[end], name) for name, row in rows.items()] for end in (0, 1))
    states, targets = fields.inferred_states(left, entered), fields.positions(tuple(entered))
    if document.get("initial") is None:
        for name, state in zip(rows, left, strict=True):
            fields.find(state, targets, name, "a state that some jump enters")
    return states


def _rate(value: Any, name: str) -> float:
    if not 0 <= (rate := fields.typed_number(value)) < np.inf:
        raise InputError(
            f'{name} must end in a rate of 0 or more, such as 2.5 or "1/4", but ends in '
            f"{reprlib.repr(value)}."
        )
    return rate


def _places(rows: dict[str, list[Any]], index: dict[str, int]) -> dict[tuple[int, int], str]:
    """The name of the row that fills each entry ``[new, old]``."""
    places: dict[tuple[int, int], str] = {}
    for name, (old, new, *_) in rows.items():
        place = (
            fields.find(new, index, name, 'a state that some jump leaves or "states" lists'),
            fields.find(old, index, name, "one of the states"),
        )
        if places.setdefault(place, name) != name:
            raise InputError(f"{name} repeats {places[place]}: {old!r}, {new!r}.")
    return places


def _watched(pairs: Any, rates: Array, index: dict[str, int]) -> Array | None:
    if pairs is None:
        return None
    watched = np.zeros_like(rates)
    for place, name in _places(fields.named_rows(pairs, "watched", ("from", "to")), index).items():
        if not rates[place]:
            raise InputError(f"{name} must be a jump that has a rate. It may be reversed.")
        watched[place] = rates[place]
    return watched


def _labels(labels: Any, index: dict[str, int]) -> list[Any] | None:
    if labels is None:
        return None
    if not isinstance(labels, dict) or len(labels) != len(index):
        raise InputError(
            f"labels must be an object with a symbol for each of {reprlib.repr(list(index))}, but "
            f"is {reprlib.repr(labels)}."
        )
    by_place = {
        fields.find(state, index, "labels", "one of the states"): labels[state] for state in labels
    }
    return [by_place.get(place) for place in index.values()]
