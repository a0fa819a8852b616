"""Any unitary on the lowest qubits, in 0, 3, 19, 95, 423, ... two-qubit gates.

This is the block-ZXZ decomposition (Krol and Al-Ars, 2024). It is built in two passes: first down
to two-qubit blocks, and then, over a whole circuit, from blocks to gates.
"""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from qcircsim.linalg.matrices import bit_count, complete_unitary, dagger
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, H, single
from qcircsim.synthesis.multiplexers import open_rotations, rotations
from qcircsim.synthesis.two_qubit import split_diagonal, two_qubit_gates


def unitary_blocks(unitary: Array) -> list[Gate]:
    """Gates and two-qubit blocks, for `expand_blocks`."""
    qubits = range(bit_count(len(unitary)))
    if len(qubits) <= 2:
        return [Gate("unitary", tuple(qubits), unitary)] if qubits else []
    half = len(unitary) // 2
    controls, top = qubits[:-1], qubits[-1]
    lefts, angles, rights = scipy.linalg.cossin(unitary, p=half, q=half, separate=True)
    after_first, first_angles, first = demultiplex(rights[0], -1j * rights[1])
    last, last_angles, before_last = demultiplex(lefts[0], 1j * lefts[1])
    # The outer multiplexers each leave a CX to the middle, where it is a CZ.
    turn, sign = np.exp(-1j * angles), top_qubit_signs(half)
    off = before_last * turn @ after_first
    on = sign[:, None] * (before_last / turn @ after_first) * sign
    return [
        *unitary_blocks(first),
        *open_rotations("z", first_angles, controls, top),
        single(H, top),
        *multiplexed_blocks([off, on], [top]),
        single(H, top),
        *open_rotations("z", last_angles, controls, top)[::-1],
        *unitary_blocks(last),
    ]


def multiplexed_blocks(unitaries: Sequence[Array], controls: Sequence[int]) -> list[Gate]:
    """Apply ``unitaries[i]`` to the lowest qubits when the controls hold ``i``."""
    if not controls:
        return unitary_blocks(unitaries[0])
    half = len(unitaries) // 2
    lasts, angles, firsts = zip(*map(demultiplex, unitaries[:half], unitaries[half:]), strict=True)
    selectors = [*range(bit_count(len(unitaries[0]))), *controls[:-1]]
    return [
        *multiplexed_blocks(firsts, controls[:-1]),
        *rotations("z", np.concatenate(angles), selectors, controls[-1]),
        *multiplexed_blocks(lasts, controls[:-1]),
    ]


def expand_blocks(gates: Sequence[Gate], *, leave_phases: bool = False) -> tuple[list[Gate], Array]:
    """Replace the blocks by gates. Between blocks, qubits 0 and 1 may only be controls.

    Each block passes a diagonal on to the next, and so needs only two two-qubit gates. With
    ``leave_phases`` the last does too, and the diagonal that is still owed is returned.
    """
    is_block = [gate.name == "unitary" and len(gate.qubits) == 2 for gate in gates]
    remaining = sum(is_block)
    expanded: list[Gate] = []
    phases = np.ones(4, complex)
    for gate, block in zip(gates, is_block, strict=True):
        if not block:
            expanded.append(gate)
            continue
        remaining -= 1
        matrix, phases = gate.data * phases, np.ones(4, complex)
        if remaining or leave_phases:
            phases, matrix = split_diagonal(matrix)
        expanded += two_qubit_gates(matrix)
    return expanded, phases


def demultiplex(off: Array, on: Array) -> tuple[Array, Array, Array]:
    """Write a choice of two unitaries as ``last @ Rz(angles) @ first``, in that order."""
    triangle, last = scipy.linalg.schur(off @ dagger(on), output="complex")
    phases = np.angle(np.diagonal(triangle))
    return last, -phases, np.exp(0.5j * phases)[:, None] * (dagger(last) @ on)


def cosine_sine(isometry: Array) -> tuple[tuple[Array, Array], Array, Array]:
    """Write a 2M x M isometry's halves as ``lefts[0] cos(angles) right`` and likewise with sin."""
    half = isometry.shape[1]
    unitary = complete_unitary(isometry)
    lefts, angles, (right, _) = scipy.linalg.cossin(unitary, p=half, q=half, separate=True)
    return lefts, angles, right


def top_qubit_signs(size: int) -> Array:
    """The diagonal of Z on the highest qubit."""
    return np.repeat([1.0, -1.0], size // 2)
