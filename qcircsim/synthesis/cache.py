"""Fitted steps, kept on disk so that no model is fitted twice. Every entry is checked when read."""

from contextlib import suppress
from typing import Any

import numpy as np

from qcircsim.io import cache
from qcircsim.io.model_files import array_from_json, array_to_json
from qcircsim.synthesis.gates import Branch, Gate
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.verification import is_exact


def recall(key: str, instrument: Instrument) -> Construction | None:
    with suppress(ValueError, LookupError, TypeError):
        route, gates, gauge, work = cache.fetch(key)
        gauge = np.array(array_from_json(gauge, "gauge"))
        construction = Construction(route, list(map(_gate, gates)), gauge, range(*work))
        if is_exact(construction, instrument):
            return construction
    return None


def remember(key: str, construction: Construction) -> None:
    gates, work = list(map(_entry, construction.gates)), construction.work
    document = [
        construction.route,
        gates,
        array_to_json(construction.gauge),
        [work.start, work.stop],
    ]
    cache.store(key, document)


def _entry(gate: Gate) -> list[Any]:
    if gate.name == "if":
        return ["if", list(gate.data.condition.items()), list(map(_entry, gate.data.gates))]
    return [
        gate.name,
        gate.qubits,
        array_to_json(gate.data) if gate.name == "unitary" else gate.data,
    ]


def _gate(entry: list[Any]) -> Gate:
    name, where, data = entry
    if name == "if":
        return Gate("if", (), Branch(dict(where), list(map(_gate, data))))
    return Gate(
        name, tuple(where), np.array(array_from_json(data, name)) if name == "unitary" else data
    )
