"""Systems in continuous time, which a file gives together with the width of a bin."""

import reprlib
from typing import Any

import numpy as np

from qcircsim.dynamics.jump_process import JumpProcess
from qcircsim.dynamics.lindbladian import Lindbladian
from qcircsim.io import fields
from qcircsim.models.alphabet import Label, plain_label
from qcircsim.models.hmm import HMM
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError


def from_hamiltonian(document: dict[str, Any]) -> QuantumModel:
    """A monitored Lindbladian. Its complex arrays must have been decoded."""
    system = Lindbladian(document["hamiltonian"], document["jumps"])
    keys = "order", "efficiency", "max_count", "initial", "alphabet"
    return system.discretize(
        _dt(document), **{key: document[key] for key in keys if key in document}
    )


def from_rates(document: dict[str, Any]) -> HMM:
    """A jump process. By default its states are in the order in which they are left."""
    rows = fields.named_rows(document["rates"], "rates", ("from", "to", "rate"))
    left = [plain_label(row[0], name) for name, row in rows.items()]
    states = fields.declared(document.get("states"), "states")
    states = states or tuple({str(state): state for state in left}.values())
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
        max_count=document.get("max_count"),
        initial=fields.initial_distribution(document.get("initial"), index),
    )


def _dt(document: dict[str, Any]) -> float:
    if not 0 < (dt := fields.typed_number(document.get("dt"))) < np.inf:
        given = reprlib.repr(document["dt"]) if "dt" in document else "missing"
        raise InputError(f"dt, the time between symbols, must be a number above 0, but is {given}.")
    return dt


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


def _labels(labels: Any, index: dict[str, int]) -> list[Label] | None:
    if labels is None:
        return None
    if not isinstance(labels, dict) or labels.keys() != index.keys():
        raise InputError(
            f"labels must be an object with a symbol for each of {reprlib.repr(list(index))}, but "
            f"is {reprlib.repr(labels)}."
        )
    return [labels[state] for state in index]
