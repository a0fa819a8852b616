"""Choosing a device's qubits for a circuit, by their calibration."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path

from qcircsim.devices.device import Device
from qcircsim.devices.targets import EULER_BASES
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, paths, width
from qcircsim.synthesis.layout import Layout

BEAM_WIDTH = 2000
# A gate between distant qubits needs a swap for each further hop, and in part one to return.
GATES_PER_HOP = 4
# In a target without errors, fewer gates are still better.
LEAST_ERROR = 1e-6


class Placement(NamedTuple):
    """Qubit ``i`` of the gates goes on ``qubits[i]``. ``errors`` is how many to expect there."""

    qubits: tuple[int, ...]
    errors: float


def place(gates: Sequence[Gate], device: Device, size: int, waiting: range) -> Placement | None:
    """The best ``size`` qubits that have the couplings which the gates use, if any do.

    The ``waiting`` qubits hold their state while the others are measured and reset.
    """
    size = max(size, width(gates))
    return _search(
        _qubit_costs(gates, device, size, waiting), _links(gates, size), _pair_costs(device)
    )


def suited_layout(
    gates: Sequence[Gate], device: Device, size: int, waiting: range
) -> Layout | None:
    """The couplings of connected qubits on which the gates need few swaps."""
    direct = _pair_costs(device)
    coupled = np.isfinite(direct)
    hops = shortest_path(coupled, unweighted=True)
    routed = _typical(direct[coupled]) * (1 + GATES_PER_HOP * (hops - 1))
    costs, links = _qubit_costs(gates, device, size, waiting), _links(gates, size)
    found = _search(costs, links, np.where(coupled, direct, routed), coupled)
    if found is None:
        return None
    edges = [
        (a, b) for a, b in combinations(range(size), 2) if coupled[found.qubits[a], found.qubits[b]]
    ]
    return Layout(tuple(range(size)), tuple(edges))


def _search(
    costs: Array, links: Array, pair_costs: Array, coupled: Array | None = None
) -> Placement | None:
    """A beam search, one qubit at a time. With ``coupled``, each must touch an earlier one."""
    order = [0]
    while len(order) < len(links):
        pull = links[order].sum(axis=0)
        pull[order] = -1
        order.append(int(pull.argmax()))
    beam, totals = np.zeros((1, 0), int), np.zeros(1)
    for count, qubit in enumerate(order):
        options = totals[:, None] + costs[qubit]
        for earlier in np.flatnonzero(links[qubit, order[:count]]):
            options += links[qubit, order[earlier]] * pair_costs[beam[:, earlier]]
        if coupled is not None and count:
            options[~coupled[beam].any(axis=1)] = np.inf
        np.put_along_axis(options, beam, np.inf, axis=1)
        rows, places = np.nonzero(np.isfinite(options))
        if len(rows) == 0:
            return None
        best = np.argsort(options[rows, places], kind="stable")[:BEAM_WIDTH]
        totals = options[rows[best], places[best]]
        beam = np.column_stack([beam[rows[best]], places[best]])
    return Placement(tuple(beam[0, np.argsort(order)].tolist()), float(totals[0]))


def _average_path(gates: Sequence[Gate]) -> dict[tuple[str, tuple[int, ...]], float]:
    """How often each gate runs, if all branches are as likely."""
    routes = paths(gates)
    counts = Counter((gate.name, gate.qubits) for route in routes for gate in route)
    return {key: count / len(routes) for key, count in counts.items()}


def _links(gates: Sequence[Gate], size: int) -> Array:
    links = np.zeros((size, size))
    for (_, qubits), count in _average_path(gates).items():
        if len(qubits) == 2:
            links[qubits] += count
    return links + links.T


def _typical(values: Array | list[int]) -> float:
    return float(np.median(values)) if len(values) else 1.0


def _pair_costs(device: Device) -> Array:
    costs = np.full((device.size, device.size), np.inf)
    for pair in sorted(device.pairs):
        # An error spoils a state 5/4 as often as the average infidelity says, and 3/2 on one qubit.
        costs[pair] = LEAST_ERROR + 1.25 * device.error_rate(device.entangler, pair)
    return np.minimum(costs, costs.T)


def _qubit_costs(gates: Sequence[Gate], device: Device, size: int, waiting: range) -> Array:
    """Entry ``[i, q]`` is the errors of qubit ``i``'s own gates and waits, if it is on ``q``."""
    qubits = range(device.size)
    readouts = [Gate(device.variant("measure", qubit), (qubit,)) for qubit in qubits]
    turns = [
        max(device.error_rate(name, (qubit,)) for name in EULER_BASES[device.euler_basis])
        for qubit in qubits
    ]
    rates = {
        "unitary": 2 * 1.5 * np.array(turns),
        "measure": np.array([device.error_rate(gate.name, gate.qubits) for gate in readouts]),
    }
    counts, costs = _average_path(gates), np.zeros((size, device.size))
    rounds = np.zeros(size)
    for (name, (qubit, *_)), count in counts.items():
        costs[qubit] += count * rates.get(name, 0)
        rounds[qubit] += count * (name in ("measure", "reset"))
    gate_ticks = _typical([device.ticks(Gate(device.entangler, pair)) for pair in device.pairs])
    busy = _links(gates, size).sum(axis=1).max() * gate_ticks
    wait = rounds.max() * _typical([device.ticks(gate) for gate in readouts])
    costs[waiting] += (busy + wait) * device.idle_rates
    costs[:, np.array(turns) >= 1] = np.inf
    return costs
