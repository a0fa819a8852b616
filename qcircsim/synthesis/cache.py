"""Fitted steps, kept on disk so that no model is fitted twice. Every entry is checked when read."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from qcircsim.io.files import atomic_write
from qcircsim.io.model_files import array_from_json, array_to_json
from qcircsim.support.errors import InputError
from qcircsim.synthesis.gates import Branch, Gate
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.verification import is_exact


def recall(key: str, instrument: Instrument) -> Construction | None:
    if (path := _path(key)) is None:
        return None
    with suppress(OSError, ValueError, LookupError, TypeError):
        route, gates, gauge, work = json.loads(path.read_bytes())
        gauge = np.array(array_from_json(gauge, "gauge"))
        construction = Construction(route, list(map(_gate, gates)), gauge, range(*work))
        if is_exact(construction, instrument):
            return construction
    return None


def remember(key: str, construction: Construction) -> None:
    if (path := _path(key)) is None:
        return
    gates, work = list(map(_entry, construction.gates)), construction.work
    document = [
        construction.route,
        gates,
        array_to_json(construction.gauge),
        [work.start, work.stop],
    ]
    # Without a writable folder the only loss is time.
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with atomic_write(path) as file:
            file.write(json.dumps(document).encode())


def _path(key: str) -> Path | None:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "qcircsim")
    folder = os.environ.get("QCIRCSIM_CACHE", default)
    return Path(os.path.expanduser(folder), f"{key}.json") if folder else None  # noqa: PTH111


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
