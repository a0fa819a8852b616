"""Putting the memory qubits into the model's initial state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qcircsim.exact.evolution import branch
from qcircsim.linalg.matrices import bit_count, complete_unitary, dagger, padded
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.columns import shortened
from qcircsim.synthesis.gates import Gate, cx, inverse, merged, width
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.states import prepare
from qcircsim.synthesis.step import CompiledStep
from qcircsim.synthesis.unitaries import expand_blocks, unitary_blocks

# A larger mixture takes more gates than several steps do.
CHEAP_MIXTURE_LEVELS = 8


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


def with_cheaper_start(step: CompiledStep) -> CompiledStep:
    """The step from a pure state with exactly the same output, if its own is a large mixture.

    There is one if the output depends only on the memory's populations in some basis, as a renewal
    process's does. Each forecast is then diagonal in it, so a random sum of them reveals it.
    """
    model, rng = step.model, np.random.default_rng(0)
    if model.memory_dim <= CHEAP_MIXTURE_LEVELS or len(model.ensemble()[0]) == 1:
        return step
    backwards = dagger(model.kraus)
    forecast = np.zeros_like(model.effects[0])
    for _ in range(model.memory_dim):
        forecast = branch(backwards, forecast[None])[0].sum(axis=0)
        forecast = forecast + np.tensordot(rng.random(len(backwards)), model.effects, 1)
    basis = np.linalg.eigh(forecast)[1]
    probe = (basis * rng.random(len(basis))) @ dagger(basis)
    images = dagger(basis) @ branch(backwards, probe[None])[0] @ basis
    if np.abs(images * (1 - np.eye(len(basis)))).max() > 1e-9:
        return step
    populations = np.diagonal(dagger(basis) @ model.initial @ basis).real
    return replace(step, model=model.starting_from(basis @ np.sqrt(np.maximum(populations, 0))))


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
