"""Putting the memory qubits into the model's initial state."""

from collections.abc import Sequence

import numpy as np

from qcircsim.linalg.matrices import bit_count, complete_unitary, dagger, padded
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.columns import shortened
from qcircsim.synthesis.gates import Gate, cx, inverse, merged, width
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.states import prepare
from qcircsim.synthesis.step import CompiledStep
from qcircsim.synthesis.unitaries import expand_blocks, unitary_blocks


def initial_ensemble(step: CompiledStep) -> tuple[Array, Array]:
    """The initial state on the memory qubits: weights, and pure states as rows."""
    weights, states = step.model.ensemble()
    return weights, states @ step.gauge.T


def pure_preparation(step: CompiledStep, state: Array, *, fit: bool = False) -> list[Gate]:
    """Take the memory from zero to ``state``. With ``fit``, a shorter circuit is searched for."""
    if step.form == "unitary":
        return _matrix(complete_unitary(state[:, None]))
    return _on_layout(prepare(state, step.memory), state[:, None], step.layout, fit)


def preparation(
    step: CompiledStep, copies: Sequence[int] | None = None, *, fit: bool = False
) -> list[Gate]:
    """Prepare the initial state, pure or mixed, within the circuit.

    A mixture is drawn by measuring a superposition with its weights, and then turned into its
    eigenbasis. The results land in bit 0, which the first step overwrites. With fresh qubits in
    ``copies`` the draw is copied there instead, and nothing is measured.
    """
    weights, states = initial_ensemble(step)
    if len(weights) == 1:
        return pure_preparation(step, states[0], fit=fit)
    limits.PREPARED_LEVELS.check("Preparing a mixed state in the circuit", len(step.gauge))
    index = range(bit_count(len(weights)))
    amplitudes = padded(np.sqrt(weights), (2 ** len(index),))
    eigenbasis = complete_unitary(states.T)
    if copies is None:
        draw = [Gate("measure", (qubit,), 0) for qubit in index]
    else:
        draw = step.layout.routed([cx(qubit, copies[qubit]) for qubit in index])
    if step.form == "unitary":
        return _matrix(complete_unitary(amplitudes[:, None])) + draw + _matrix(eigenbasis)
    # Built backwards, the diagonal that is left out falls on basis states, where it does nothing.
    rotate = inverse(expand_blocks(unitary_blocks(dagger(eigenbasis)), leave_phases=True)[0])
    weigh = _on_layout(prepare(amplitudes, index), amplitudes[:, None], step.layout, fit)
    return merged(weigh + draw + _on_layout(rotate, states.T, step.layout, fit))


def _on_layout(gates: list[Gate], columns: Array, layout: Layout, fit: bool) -> list[Gate]:
    """Gates that take the first basis states to ``columns``, on the couplings."""
    gates = merged(layout.routed(gates))
    if not fit:
        return gates
    levels = max(len(columns), 2 ** width(gates))
    return shortened(gates, padded(columns, (levels, columns.shape[1])), layout)


def _matrix(unitary: Array) -> list[Gate]:
    qubits = tuple(range(bit_count(len(unitary))))
    return [Gate("unitary", qubits, unitary)] if qubits else []
