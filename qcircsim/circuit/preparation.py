"""Putting the memory qubits into the model's initial state."""

from collections.abc import Sequence

import numpy as np

from qcircsim.linalg.matrices import bit_count, complete_unitary, dagger, padded
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, cx, inverse, merged
from qcircsim.synthesis.states import prepare
from qcircsim.synthesis.step import CompiledStep
from qcircsim.synthesis.unitaries import expand_blocks, unitary_blocks


def initial_ensemble(step: CompiledStep) -> tuple[Array, Array]:
    """The initial state on the memory qubits: weights, and pure states as rows."""
    weights, states = step.model.ensemble()
    return weights, states @ step.gauge.T


def pure_preparation(step: CompiledStep, state: Array) -> list[Gate]:
    """Take the memory from zero to ``state``."""
    if step.form == "unitary":
        return _matrix(complete_unitary(state[:, None]))
    return merged(step.layout.routed(prepare(state, step.memory)))


def preparation(step: CompiledStep, copies: Sequence[int] | None = None) -> list[Gate]:
    """Prepare the initial state, pure or mixed, within the circuit.

    A mixture is drawn by measuring a superposition with its weights, and then turned into its
    eigenbasis. The results land in bit 0, which the first step overwrites. With fresh qubits in
    ``copies`` the draw is copied there instead, and nothing is measured.
    """
    weights, states = initial_ensemble(step)
    if len(weights) == 1:
        return pure_preparation(step, states[0])
    limits.PREPARED_LEVELS.check("Preparing a mixed state in the circuit", len(step.gauge))
    index = range(bit_count(len(weights)))
    amplitudes = padded(np.sqrt(weights), (2 ** len(index),))
    eigenbasis = complete_unitary(states.T)
    if copies is None:
        draw = [Gate("measure", (qubit,), 0) for qubit in index]
    else:
        draw = [cx(qubit, copies[qubit]) for qubit in index]
    if step.form == "unitary":
        return _matrix(complete_unitary(amplitudes[:, None])) + draw + _matrix(eigenbasis)
    # Built backwards, the diagonal that is left out falls on basis states, where it does nothing.
    rotate = inverse(expand_blocks(unitary_blocks(dagger(eigenbasis)), leave_phases=True)[0])
    return merged(step.layout.routed(prepare(amplitudes, index) + draw + rotate))


def _matrix(unitary: Array) -> list[Gate]:
    qubits = tuple(range(bit_count(len(unitary))))
    return [Gate("unitary", qubits, unitary)] if qubits else []
