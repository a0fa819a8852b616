"""Preparing pure states, and turning one known state into another under a control."""

from collections.abc import Sequence

import numpy as np

from qcircsim.linalg.matrices import dagger
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import PAULIS, Gate, cz, inverse
from qcircsim.synthesis.multiplexers import NEGLIGIBLE, up_to_phases

PAULI_VECTOR = np.array(list(PAULIS.values()))


def prepare(states: Array, qubits: Sequence[int], controls: Sequence[int] = ()) -> list[Gate]:
    """Take ``qubits`` from zero to ``states[i]``, up to a phase, when the controls hold ``i``.

    A single state on m qubits costs at most 2^m - m - 1 CZs. A zero state stands for "any".
    """
    if not controls and len(qubits) > 1 and (factors := _product_factors(states.ravel())):
        return [
            gate
            for pair in zip(factors, qubits, strict=True)
            for gate in prepare(pair[0], pair[1:])
        ]
    amplitudes = states.reshape(-1).astype(complex)
    undo: list[Gate] = []
    for position, qubit in enumerate(qubits):
        pairs = amplitudes.reshape(-1, 2)
        gates, applied = up_to_phases(_to_zero(pairs), [*qubits[position + 1 :], *controls], qubit)
        undo += gates
        amplitudes = np.sum(applied[:, 0] * pairs, axis=1)
    return inverse(undo)


def controlled_prepare(state: Array, qubits: Sequence[int], control: int) -> list[Gate]:
    """Take ``qubits`` from zero to ``state`` if ``control`` is 1, and do nothing if it is 0.

    The gate is a reflection. Once its two eigenvectors are told apart by one qubit it is a single
    CZ, which makes 2^(m+1) - 2m - 1 in all. A product state costs one CZ per qubit.
    """
    if len(qubits) > 1 and (factors := _product_factors(state)):
        pairs = zip(factors, qubits, strict=True)
        return [
            gate for factor, qubit in pairs for gate in controlled_prepare(factor, [qubit], control)
        ]
    if np.linalg.norm(state[1:]) < NEGLIGIBLE:
        return []
    state = state * np.exp(-1j * np.angle(state[0]))
    zero = np.eye(1, len(state))[0]
    separate = _tell_apart(zero + state, zero - state, qubits)
    return [*separate, cz(control, qubits[0]), *inverse(separate)]


def _tell_apart(first: Array, second: Array, qubits: Sequence[int]) -> list[Gate]:
    """Gates after which ``qubits[0]`` is 0 for one of two orthogonal states and 1 for the other.

    Each other qubit has a basis in which both outcomes leave the two states orthogonal
    (Walgate et al., 2000).
    """
    states = np.array([first, second], complex)
    gates: list[Gate] = []
    for position in reversed(range(len(qubits))):
        blocks = states.reshape(2, -1, 2, 2**position)
        if position:
            bloch = np.einsum("nab,pba->np", blocks[0] @ dagger(blocks[1]), PAULI_VECTOR)
            axes = np.linalg.svd(np.stack([bloch.real, bloch.imag], axis=1))[2][:, -1]
            table = dagger(np.linalg.eigh(np.tensordot(axes, PAULI_VECTOR, 1))[1])
        else:
            # The heavier of the two fixes the basis, so that round-off falls on the lighter.
            ones, others = blocks[..., 0]
            heavier = np.linalg.norm(ones, axis=1) >= np.linalg.norm(others, axis=1)
            table = _to_zero(np.where(heavier[:, None], ones, others[:, ::-1].conj() * [1, -1]))
        stage, applied = up_to_phases(table, qubits[position + 1 :], qubits[position])
        gates += stage
        states = applied @ blocks
    return gates


def _to_zero(pairs: Array) -> Array:
    """For each pair of amplitudes, a unitary that moves all of its weight to the first."""
    norms = np.linalg.norm(pairs, axis=1)
    # Empty pairs copy the heaviest, so that controls which make no difference drop out.
    pairs = np.where(norms[:, None] > 1e-15, pairs, pairs[norms.argmax()])
    first, second = (pairs / np.linalg.norm(pairs, axis=1, keepdims=True)).T
    return np.array([[first.conj(), second.conj()], [-second, first]]).transpose(2, 0, 1)


def _product_factors(state: Array) -> list[Array] | None:
    """The one-qubit states whose product is ``state``, lowest qubit first, if there are any."""
    factors = []
    while len(state) > 2:
        rest, weights, factor = np.linalg.svd(state.reshape(-1, 2), full_matrices=False)
        if weights[1] > 1e-11:
            return None
        factors.append(factor[0])
        state = rest[:, 0]
    return [*factors, state]
