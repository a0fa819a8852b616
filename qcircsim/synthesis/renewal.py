"""Steps for renewal processes: two operators, of which one, the tick, has rank one.

The tick is s |reload><trigger|. In a gauge where the trigger is the all-zero state, a step raises a
flag on that state, reloads the memory if the flag is up, and applies a fixed unitary, the drift.
All three are O(D). This covers compressed renewal processes too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from qiskit.circuit.library import RC3XGate, RCCXGate

from qcircsim.linalg.matrices import dagger, padded, rank_one_factors
from qcircsim.support.arguments import Array
from qcircsim.synthesis.conversion import from_qiskit
from qcircsim.synthesis.counter import uniform_counter
from qcircsim.synthesis.gates import (
    Gate,
    X,
    conditional,
    inverse,
    layer,
    relabeled,
    rotation,
    single,
    width,
)
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.multiplexers import diagonal, open_rotations
from qcircsim.synthesis.simulation import apply_gates
from qcircsim.synthesis.states import controlled_prepare, prepare

TOLERANCE = 2e-11
# Quantizing a long clock leaves this much round-off in its faintest levels.
LEFT_OVER = 1e-9


@dataclass(frozen=True)
class _Clock:
    """A gauge for the step.

    Attributes:
        flag_angle: How far the trigger turns the flag. At pi it always ticks.
        drift: The gates of the drift.
        before_drift: The state that the drift takes to the reload.
    """

    route: str
    gauge: Array
    flag_angle: float
    drift: list[Gate]
    before_drift: Array


def renewal_steps(instrument: Instrument, *, feed_forward: bool) -> Iterator[Construction]:
    """Every construction that the instrument's structure allows. There may be none."""
    if len(instrument.operators) != 2 or len(instrument.used) != 2:
        return
    for tick in (1, 0):
        factors = rank_one_factors(instrument.operators[tick : tick + 1], tolerance=TOLERANCE)
        if factors is None:
            continue
        (reload,), (trigger,) = factors
        wait = instrument.operators[1 - tick]
        countdown = _countdown_basis(wait, trigger, 2 ** len(instrument.memory))
        if countdown is None:
            clock = _spectral_clock(wait, trigger, reload, instrument.memory)
            yield _assemble(instrument, clock, reload, tick, feed_forward=feed_forward)
            continue
        reloads = [reload]
        if (uniform := _uniform_reload(countdown[: len(wait)], reload)) is not None:
            reloads.insert(0, uniform)
            if len(wait) < len(countdown):
                yield uniform_counter(instrument, countdown, tick, feed_forward)
        for state in reloads:
            clock = _fourier_clock(countdown, state, instrument.memory)
            yield _assemble(instrument, clock, state, tick, feed_forward=feed_forward)


def _uniform_reload(countdown: Array, reload: Array) -> Array | None:
    """The reload without its round-off, if it makes all waits equally likely."""
    amplitudes = countdown @ reload
    if np.abs(amplitudes - amplitudes[0]).max() > LEFT_OVER:
        return None
    uniform = countdown.conj().sum(axis=0) * amplitudes[0]
    return uniform / np.linalg.norm(uniform)


def _countdown_basis(wait: Array, trigger: Array, levels: int) -> Array | None:
    """Row n is the state that ticks after exactly n steps, if all waits are below ``levels``."""
    rows = np.empty((levels + 1, len(wait)), np.result_type(wait, trigger))
    rows[0] = trigger
    for steps in range(levels):
        rows[steps + 1] = rows[steps] @ wait
    basis = rows[:levels]
    complete = np.abs(dagger(basis) @ basis - np.eye(len(wait))).max() < TOLERANCE
    return basis if complete and np.linalg.norm(rows[levels]) < LEFT_OVER else None


def _fourier_clock(countdown: Array, reload: Array, memory: range) -> _Clock:
    """Counting down is a one-qubit phase in the Fourier basis, and Hadamards fix the trigger."""
    levels = len(countdown)
    hadamard = scipy.linalg.hadamard(levels, float) / np.sqrt(levels)

    def transform(states: Array) -> Array:
        return hadamard @ np.fft.ifft(states, axis=0, norm="ortho")

    drift = [rotation("x", -2 * np.pi * 2**qubit / levels, qubit) for qubit in memory]
    before_drift = transform(np.roll(countdown @ reload, 1))
    return _Clock("renewal countdown", transform(countdown), np.pi, drift, before_drift)


def _spectral_clock(wait: Array, trigger: Array, reload: Array, memory: range) -> _Clock:
    """In general the drift is the unitary part of the other operator, built in its eigenbasis."""
    left, weights, right = np.linalg.svd(wait)
    drift = left @ right
    triangle, eigenvectors = scipy.linalg.schur(drift, output="complex")
    levels = 2 ** len(memory)
    to_eigenbasis = padded(dagger(eigenvectors), (levels, len(wait)))
    unfold = prepare(to_eigenbasis @ trigger.conj(), memory)
    phases = padded(np.angle(np.diagonal(triangle)), (levels,))
    gauge = apply_gates(inverse(unfold), to_eigenbasis)
    return _Clock(
        "renewal",
        gauge,
        2 * np.arctan2(np.linalg.norm(trigger), weights[-1]),
        [*unfold, *diagonal(phases, memory), *inverse(unfold)],
        gauge @ (dagger(drift) @ reload),
    )


def _assemble(
    instrument: Instrument, clock: _Clock, reload: Array, tick: int, *, feed_forward: bool
) -> Construction:
    memory, (flag,) = instrument.memory, instrument.outcome
    gates = _flag_all_zero(clock.flag_angle, memory, flag)
    work = range(flag + 1, width(gates))
    readout = [single(X, flag)] * (1 - tick) + instrument.readout()
    if feed_forward:
        gates += readout
        gates += conditional({0: tick}, prepare(clock.gauge @ reload, memory))
        gates += conditional({0: 1 - tick}, clock.drift)
    else:
        gates += controlled_prepare(clock.before_drift, memory, flag) + clock.drift + readout
    return Construction(clock.route, gates, clock.gauge, work)


def _flag_all_zero(angle: float, memory: Sequence[int], flag: int) -> list[Gate]:
    """Turn the flag if the memory is zero, in 6m - 11 gates from m = 3 up."""
    controls, ladder = list(memory), layer(X, memory)
    work = flag + 1
    while len(controls) > 3:
        # The ladder is undone afterwards, so Toffolis with relative phases will do.
        toffoli = RC3XGate() if len(controls) > 4 else RCCXGate()
        taken = toffoli.num_qubits - 1
        ladder += relabeled(from_qiskit(toffoli.definition), [*controls[:taken], work])
        controls, work = [*controls[taken:], work], work + 1
    angles = angle * np.eye(2 ** len(controls))[-1]
    return [*ladder, *open_rotations("y", angles, controls, flag), *inverse(ladder)]
