"""Exact simulation of gates with measurement, reset and branches, by following every outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from qcircsim.linalg.matrices import bit_count
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate

# Outcomes with a smaller amplitude than this are round-off.
NEGLIGIBLE_AMPLITUDE = 1e-13
NON_UNITARY = ("measure", "reset", "if")


@dataclass(frozen=True)
class Outcomes:
    """Unnormalized states ``amplitudes[:, outcome, column]``, and each outcome's classical bits.

    Outcomes with equal ``records`` add up as a mixture.
    """

    amplitudes: Array
    records: Array


def apply_gates(gates: Sequence[Gate], states: Array) -> Array:
    """Apply unitary gates to the first axis of ``states``."""
    size = len(states)
    if states.size > 2 * size * size and len(gates) > size / 8:
        return np.tensordot(apply_gates(gates, np.eye(size)), states, 1)
    result = states.astype(complex, order="C")
    for gate in gates:
        if gate.name == "unitary":
            result = _apply_matrix(gate.data, gate.qubits, result)
            continue
        control, target = gate.qubits
        high, low = max(gate.qubits), min(gate.qubits)
        view = result.reshape(size >> high + 1, 2, 1 << high - low - 1, 2, -1)
        if gate.name == "cz":
            view[:, 1, :, 1] *= -1
        elif control > target:
            view[:, 1] = view[:, 1, :, ::-1]
        else:
            view[:, :, :, 1] = view[:, ::-1, :, 1]
    return result


def _apply_matrix(matrix: Array, qubits: tuple[int, ...], states: Array) -> Array:
    if qubits == tuple(range(qubits[0], qubits[0] + len(qubits))):
        blocks = states.reshape(len(states) >> qubits[-1] + 1, len(matrix), -1)
        return (matrix @ blocks).reshape(states.shape)
    count = bit_count(len(states))
    axes = [count - 1 - qubit for qubit in reversed(qubits)]
    moved = np.moveaxis(states.reshape(*[2] * count, -1), axes, range(len(axes)))
    image = (matrix @ moved.reshape(len(matrix), -1)).reshape(moved.shape)
    return np.ascontiguousarray(np.moveaxis(image, range(len(axes)), axes)).reshape(states.shape)


def follow(gates: Sequence[Gate], states: Array, kept_bits: int, *, mix: bool = False) -> Outcomes:
    """Run the gates on the columns of ``states``. Only the bits in the mask ``kept_bits`` are kept.

    With ``mix``, there is one column, and each record's mixture is held in as few states as it
    needs. That stops unrecorded outcomes from multiplying.
    """
    outcomes = Outcomes(states[:, None].astype(complex), np.zeros(1, np.int64))
    live_bits = iter(_live_bits(gates, kept_bits))
    for unitary, run in groupby(gates, lambda gate: gate.name not in NON_UNITARY):
        if unitary:
            outcomes = Outcomes(apply_gates(list(run), outcomes.amplitudes), outcomes.records)
            continue
        for gate in run:
            outcomes = _branch(gate, outcomes) if gate.name == "if" else _collapse(gate, outcomes)
            outcomes = Outcomes(outcomes.amplitudes, outcomes.records & next(live_bits))
            outcomes = _compacted(outcomes) if mix else outcomes
    return outcomes


def _live_bits(gates: Sequence[Gate], kept_bits: int) -> list[int]:
    """After each non-unitary gate, the mask of the bits whose value still matters."""
    masks, live = [], kept_bits
    for gate in reversed(gates):
        if gate.name in NON_UNITARY:
            masks.append(live)
        if gate.name == "measure":
            live &= ~(1 << gate.data)
        elif gate.name == "if":
            live |= sum(1 << bit for bit in gate.data.condition)
    return masks[::-1]


def _branch(gate: Gate, outcomes: Outcomes) -> Outcomes:
    condition, body = gate.data
    mask = sum(1 << bit for bit in condition)
    taken = outcomes.records & mask == sum(value << bit for bit, value in condition.items())
    if taken.any():
        outcomes.amplitudes[:, taken] = apply_gates(body, outcomes.amplitudes[:, taken])
    return outcomes


def _collapse(gate: Gate, outcomes: Outcomes) -> Outcomes:
    """Split each outcome in two on a measurement or a reset."""
    size, count, columns = outcomes.amplitudes.shape
    (qubit,) = gate.qubits
    halves = outcomes.amplitudes.reshape(-1, 2, 1 << qubit, count, columns)
    values, sources = np.nonzero(np.abs(halves).max(axis=(0, 2, 4)) > NEGLIGIBLE_AMPLITUDE)
    limits.TENSOR.check("Following every outcome of the circuit", size * len(values) * columns)
    split = np.zeros((len(halves), 2, 1 << qubit, len(values), columns), complex)
    records = outcomes.records[sources]
    for value in (0, 1):
        chosen = values == value
        split[:, value * (gate.name == "measure"), :, chosen] = halves[:, value, :, sources[chosen]]
    if gate.name == "measure":
        records = records & ~(1 << gate.data) | values << gate.data
    return Outcomes(split.reshape(size, -1, columns), records)


def _compacted(outcomes: Outcomes) -> Outcomes:
    records, group, counts = np.unique(outcomes.records, return_inverse=True, return_counts=True)
    (occupied,) = np.nonzero(outcomes.amplitudes.any(axis=(1, 2)))
    if counts.max() <= len(occupied):
        return outcomes
    order = np.argsort(group, kind="stable")
    slots = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    stacks = np.zeros((len(records), counts.max(), len(occupied)), complex)
    stacks[group[order], slots] = outcomes.amplitudes[occupied, :, 0].T[order]
    amplitudes = np.zeros((len(outcomes.amplitudes), len(records) * len(occupied), 1), complex)
    amplitudes[occupied, :, 0] = (
        np.asarray(np.linalg.qr(stacks, mode="r")).reshape(-1, len(occupied)).T
    )
    return Outcomes(amplitudes, np.repeat(records, len(occupied)))
