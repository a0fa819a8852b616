"""One-qubit gates that depend on the basis state of other qubits.

Entry ``i`` of a table applies when ``controls[b]`` holds bit ``b`` of ``i``.
"""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from qcircsim.linalg.matrices import dagger, nearest_isometry
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, cx, cz, rotation, single

NEGLIGIBLE = 1e-13


def open_rotations(axis: str, angles: Array, controls: Sequence[int], target: int) -> list[Gate]:
    """A multiplexed Ry or Rz without its closing gate, which callers can often absorb.

    That gate is a CZ for Ry and a CX for Rz, from ``controls[-1]`` to ``target``. The reversed
    list is the same multiplexer without its opening gate.
    """
    turns = gray_turns(angles)
    flip = cz if axis == "y" else cx
    gates = [rotation(axis, turns[0], target)]
    for bit, turn in zip(gray_flips(len(angles)), turns[1:], strict=True):
        gates += [flip(controls[bit], target), rotation(axis, turn, target)]
    return gates


def gray_flips(count: int) -> list[int]:
    """The bit that changes between each two of the first ``count`` Gray codes."""
    return [(index & -index).bit_length() - 1 for index in range(1, count)]


def gray_turns(angles: Array) -> Array:
    """The rotations between those flips that add up to ``angles``."""
    index = np.arange(len(angles))
    return (scipy.linalg.hadamard(len(angles), float) @ angles)[index ^ index >> 1] / len(angles)


def rotations(axis: str, angles: Array, controls: Sequence[int], target: int) -> list[Gate]:
    """A multiplexed Ry or Rz, with one two-qubit gate per angle."""
    closing = [(cz if axis == "y" else cx)(control, target) for control in controls[-1:]]
    return open_rotations(axis, angles, controls, target) + closing


def diagonal(phases: Array, qubits: Sequence[int]) -> list[Gate]:
    """diag(exp(i phases)), in at most 2^n - 2 two-qubit gates."""
    gates: list[Gate] = []
    for top in reversed(range(len(qubits))):
        low, high = np.split(phases, 2)
        gaps = high - low
        if np.abs(np.exp(1j * gaps) - np.exp(1j * gaps[0])).max() < NEGLIGIBLE:
            gates.append(rotation("z", gaps[0], qubits[top]))
            phases = low
        else:
            gates += rotations("z", gaps, qubits[:top], qubits[top])
            phases = (low + high) / 2
    return gates


def up_to_phases(table: Array, controls: Sequence[int], target: int) -> tuple[list[Gate], Array]:
    """Any multiplexed one-qubit gate, followed by some diagonal, in at most 2^n - 1 CZs.

    Returns the gates and the table that they really apply (Bergholm et al., 2005).
    """
    if not controls:
        return [single(table[0], target)], table
    # Each level would amplify any loss of unitarity from the one before.
    off, on = np.split(nearest_isometry(table), 2)
    ratio = on @ dagger(off)
    if np.abs(ratio[:, 0, 1]).max() < NEGLIGIBLE:
        gates, applied = up_to_phases(off, controls[:-1], target)
        return gates, np.concatenate([applied, applied])
    # Phases on the rows of `off` turn the ratio into a reflection, which is a CZ in some basis.
    first = np.exp(-1j * np.angle(ratio[:, 0, 0]))
    phases = np.stack([first, -1 / (first * np.linalg.det(ratio))], axis=1)
    basis = np.linalg.eigh(-ratio * phases[:, None, :])[1]
    before = dagger(basis) @ (phases.conj()[:, :, None] * off)
    opening, applied_before = up_to_phases(before, controls[:-1], target)
    after = basis @ before @ dagger(applied_before)
    closing, applied_after = up_to_phases(after, controls[:-1], target)
    halves = [applied_after @ applied_before, applied_after * [1, -1] @ applied_before]
    return [*opening, cz(controls[-1], target), *closing], np.concatenate(halves)
