"""Steps for any instrument, from cosine-sine decompositions.

Each bit of the outcome is decided by a rotation of one qubit that depends on the memory's basis
state, followed by a unitary on the memory that depends on the bits so far. The unitary before the
first rotation is never built: it is the gauge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qcircsim.linalg.matrices import bit_count, dagger, orthonormalize
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, H, conditional, measurements, resets, single
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.multiplexers import open_rotations
from qcircsim.synthesis.unitaries import (
    cosine_sine,
    demultiplex,
    expand_blocks,
    multiplexed_blocks,
    top_qubit_signs,
    unitary_blocks,
)


@dataclass(frozen=True)
class _Fork:
    """One binary decision: enter ``basis``, turn by ``angles``, and on bit b apply ``exits[b]``."""

    basis: Array
    angles: Array
    exits: tuple[Array, Array]


def closed_form(instrument: Instrument, *, feed_forward: bool) -> Construction:
    operators = instrument.on_all_levels()
    if feed_forward:
        gates, gauge = branching_gates(operators, range(instrument.bits))
    else:
        gates, gauge = static_gates(operators, instrument.outcome)
        gates += instrument.readout()
    return Construction("closed form", gates, gauge[:, : instrument.memory_dim])


def gate_estimate(instrument: Instrument, *, feed_forward: bool) -> float:
    """About how many two-qubit gates `closed_form` holds, known before they are built."""
    blocks = 2 * len(instrument.used) - 2 if feed_forward else 2 * len(instrument.operators) - 2
    return max(blocks, 1) * 0.46 * 4 ** len(instrument.memory)


def static_gates(
    operators: Array, outcome: Sequence[int], *, closed: bool = True
) -> tuple[list[Gate], Array]:
    """Gates for sum_y |y> W K_y W^dagger, and W.

    If not ``closed``, the memory is about to be measured: the gates give K_y W^dagger, up to
    phases on its rows.
    """
    memory = range(bit_count(operators.shape[-1]))
    if len(outcome) == 1:
        blocks, gauge = _one_bit(operators, memory, outcome[0], closed=closed)
    else:
        levels = _forks(operators)
        gauge, blocks = levels[0][0].basis, []
        for depth, forks in enumerate(levels):
            angles = np.concatenate([fork.angles for fork in forks]).reshape(len(forks), -1)
            blocks += open_rotations(
                "y", angles.T.ravel(), [*outcome[:depth], *memory], outcome[depth]
            )
            histories = range(2 ** (depth + 1))
            unitaries = [_unitary_after(levels, depth + 1, each, closed) for each in histories]
            blocks += multiplexed_blocks(unitaries, outcome[: depth + 1])
    return expand_blocks(blocks, leave_phases=not closed)[0], gauge


def branching_gates(
    operators: Array, bits: Sequence[int], *, closed: bool = True
) -> tuple[list[Gate], Array]:
    """As `static_gates`, but each bit is measured from one reused qubit and steers what follows."""
    size = operators.shape[-1]
    memory, ancilla = range(bit_count(size)), bit_count(size)
    levels = _forks(operators)
    gates: list[Gate] = []
    # For each history, the unitary that the memory still has to undergo.
    owed = {0: np.eye(size)}
    for depth in range(len(bits) + 1):
        later, measured = {}, False
        for history, unitary in owed.items():
            condition = {bits[level]: history >> level & 1 for level in range(depth)}
            if depth == len(bits):
                body, _ = expand_blocks(unitary_blocks(unitary), leave_phases=not closed)
                gates += conditional(condition, body)
                continue
            children = [history, history + 2**depth]
            live = [child for child in children if operators[child :: 2 ** (depth + 1)].any()]
            if live == [history]:
                # The bit is certain, so the cosines are signs and there is nothing to decide.
                signs = np.cos(levels[depth][history].angles / 2)
                later[history] = (
                    _unitary_after(levels, depth + 1, history, closed) * signs @ unitary
                )
                continue
            body, phases = expand_blocks(
                unitary_blocks(unitary) if depth else [], leave_phases=True
            )
            body += open_rotations("y", levels[depth][history].angles, memory, ancilla)
            gates += conditional(condition, body)
            measured = True
            for child in live:
                later[child] = _unitary_after(levels, depth + 1, child, closed) * np.resize(
                    phases, size
                )
        if depth < len(bits):
            gates += measurements([ancilla], bits[depth]) + resets([ancilla] if measured else [])
        owed = later
    return gates, levels[0][0].basis


def _forks(operators: Array) -> list[list[_Fork]]:
    """The decision tree, built from the leaves up. Entry ``[depth][history]`` decides one bit."""
    levels: list[list[_Fork]] = []
    remaining = list(operators)
    while len(remaining) > 1:
        half = len(remaining) // 2
        forks, parents = [], []
        for pair in zip(remaining[:half], remaining[half:], strict=True):
            stack = np.vstack(pair)
            isometry = orthonormalize(stack)
            (on_zero, on_one), angles, basis = cosine_sine(isometry)
            # The signs stand in for the CZ that the open multiplexer leaves out.
            forks.append(_Fork(basis, 2 * angles, (on_zero, on_one * top_qubit_signs(len(basis)))))
            parents.append(dagger(isometry) @ stack)
        levels.insert(0, forks)
        remaining = parents
    return levels


def _unitary_after(levels: list[list[_Fork]], depth: int, history: int, closed: bool) -> Array:
    """What takes the memory from ``depth`` decided bits to the next decision or step."""
    bit, parent = divmod(history, 2 ** (depth - 1))
    exit_unitary = levels[depth - 1][parent].exits[bit]
    if depth < len(levels):
        return levels[depth][history].basis @ exit_unitary
    return levels[0][0].basis @ exit_unitary if closed else exit_unitary


def _one_bit(
    operators: Array, memory: range, ancilla: int, *, closed: bool
) -> tuple[list[Gate], Array]:
    """With a single bit, one more gate goes: the first CX meets the ancilla in its eigenstate."""
    (on_zero, on_one), angles, basis = cosine_sine(np.vstack(list(operators)))
    last, last_angles, before_last = demultiplex(on_zero, 1j * on_one)
    turn, sign = np.exp(-1j * angles), top_qubit_signs(len(basis))[:, None]
    middle, first_angles, gauge = demultiplex(
        before_last * turn @ basis, sign * (before_last / turn @ basis)
    )
    blocks = [
        single(H, ancilla),
        *open_rotations("z", first_angles, memory, ancilla)[::-1],
        *unitary_blocks(middle),
        single(H, ancilla),
        *open_rotations("z", last_angles, memory, ancilla)[::-1],
        *unitary_blocks(gauge @ last if closed else last),
    ]
    return blocks, gauge
