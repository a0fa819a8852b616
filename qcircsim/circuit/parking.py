"""Turning each memory qubit towards its ground state while it waits for a measurement.

There it neither decays nor dephases, and a quantum model's memory is often nearly pure. The turns
cancel exactly, and most of them merge into gates that are there anyway.
"""

from dataclasses import replace

import numpy as np

from qcircsim.linalg.matrices import dagger, padded, psd_factor
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, conditional, inverse, merged, single, with_cases
from qcircsim.synthesis.simulation import apply_gates, follow
from qcircsim.synthesis.step import CompiledStep


def parked(step: CompiledStep) -> tuple[CompiledStep, list[Gate]]:
    """The same step with its memory parked, and the gates that take it into the new gauge."""
    factor = step.gauge @ psd_factor(step.model.stationary)
    start = padded(factor, (2**step.qubits, factor.shape[1]))
    gates: list[Gate] = []
    for each in with_cases(step.gates):
        if isinstance(each, Gate):
            gates.append(each)
            continue
        park = _towards_ground(follow(gates, start, 0).amplitudes, step.memory)
        gates = _before_readout(gates, park, step.memory)
        for condition, body in each:
            gates += conditional(condition, inverse(park) + body)
    park = _towards_ground(factor, step.memory)
    gates = merged(inverse(park) + _before_readout(gates, park, step.memory))
    return replace(step, gates=gates, gauge=apply_gates(park, step.gauge)), park


def _towards_ground(states: Array, memory: range) -> list[Gate]:
    """For a mixture of states along the first axis, turn each qubit's likeliest state to zero."""
    turns = []
    for qubit in memory:
        halves = states.reshape(len(states) >> qubit + 1, 2, -1).swapaxes(0, 1).reshape(2, -1)
        turns.append(single(dagger(np.linalg.eigh(halves @ dagger(halves))[1][:, ::-1]), qubit))
    return turns


def _before_readout(gates: list[Gate], turns: list[Gate], memory: range) -> list[Gate]:
    """Append the turns, ahead of the closing measurements and resets of other qubits."""
    end = len(gates)
    while end and gates[end - 1].name in ("measure", "reset"):
        if gates[end - 1].qubits[0] in memory:
            break
        end -= 1
    return [*gates[:end], *turns, *gates[end:]]
