"""Steps for instruments whose operators all have rank one, K_y = |ket_y><bra_y|.

The bras are a measurement that destroys the memory, and the kets a state preparation. Neither is a
general isometry. For a first-order chain of full rank, the measurement is just the gauge.
"""

import numpy as np

from qcircsim.linalg.matrices import complete_unitary, rank_one_factors
from qcircsim.support.arguments import Array
from qcircsim.synthesis.closed_form import branching_gates, static_gates
from qcircsim.synthesis.gates import Gate, conditional, cx, measurements, resets, rotation
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.states import prepare

ROUTE = "measure and prepare"


def memoryless(instrument: Instrument, *, feed_forward: bool) -> Construction:
    """With one memory level there are no memory qubits, and a step prepares the symbol.

    With feed-forward, one qubit draws each of its bits in turn.
    """
    amplitudes = instrument.operators.ravel()
    if not feed_forward:
        gates = prepare(amplitudes, instrument.outcome) + instrument.readout()
        return Construction("memoryless", gates, np.ones((1, 1)))
    gates = []
    for bit in range(instrument.symbol_bits):
        zeros, ones = np.linalg.norm(amplitudes.reshape(-1, 2, 2**bit), axis=0)
        for history in np.flatnonzero(ones).tolist():
            turn = rotation("y", 2 * np.arctan2(ones[history], zeros[history]), 0)
            gates += conditional({low: history >> low & 1 for low in range(bit)}, [turn])
        gates += measurements([0], bit) + resets([0])
    return Construction("memoryless", gates, np.ones((1, 1)))


def measure_and_prepare(
    instrument: Instrument, *, feed_forward: bool, coherent: bool
) -> Construction | None:
    """The step, or None if an operator has a higher rank. ``coherent`` avoids resets in it."""
    factors = rank_one_factors(instrument.operators)
    if factors is None:
        return None
    kets, bras = factors
    memory, outcome = instrument.memory, instrument.outcome
    levels = 2 ** len(memory)

    # The outcome's low bits are read from the memory qubits. Any others are decided first.
    gates: list[Gate] = []
    gauge = bras
    if len(bras) > levels:
        blocks = complete_unitary(bras)[:, :levels].reshape(-1, levels, levels)
        if feed_forward:
            gates, gauge = branching_gates(
                blocks, range(len(memory), instrument.bits), closed=False
            )
        else:
            gates, gauge = static_gates(blocks, outcome[len(memory) :], closed=False)
        gauge = gauge[:, : instrument.memory_dim]
    states = kets @ gauge.T * bras.any(axis=1, keepdims=True)

    if feed_forward:
        gates += measurements(memory) + resets(memory)
        for index in instrument.used:
            condition = {bit: int(index) >> bit & 1 for bit in range(instrument.bits)}
            gates += conditional(condition, prepare(states[index], memory))
        return Construction(ROUTE, gates, gauge)
    for qubit in memory:
        gates.append(cx(qubit, outcome[qubit]))
        gates += [cx(outcome[qubit], qubit)] if coherent else resets([qubit])
    gates += _multiplexed_preparation(states, instrument) + instrument.readout()
    return Construction(ROUTE, gates, gauge)


def _multiplexed_preparation(states: Array, instrument: Instrument) -> list[Gate]:
    """The symbol's qubits are the highest controls, where they drop out if the kets ignore them."""
    symbol_bits, outcome = instrument.symbol_bits, instrument.outcome
    by_symbol = states.reshape(-1, 2**symbol_bits, states.shape[1]).swapaxes(0, 1)
    return prepare(by_symbol, instrument.memory, [*outcome[symbol_bits:], *outcome[:symbol_bits]])
