"""Noise-aware tuning: the angles for which a device's noisy output is closest to the process."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.optimize

from qcircsim.circuit.device_compiler import device_opening, judged_steps, on_device
from qcircsim.circuit.device_step import DeviceStep, RepeatedStep
from qcircsim.circuit.noisy import repeated_step
from qcircsim.circuit.preparation import initial_ensemble, pure_preparation
from qcircsim.devices.network import angles_of, with_angles
from qcircsim.devices.transfer import word_states
from qcircsim.exact.evolution import aligned_tensor, branch
from qcircsim.exact.words import probabilities
from qcircsim.linalg.matrices import padded
from qcircsim.models.alphabet import Alphabet, symbol_bits
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import InputError
from qcircsim.support.limits import Limit
from qcircsim.support.progress import progress
from qcircsim.support.threads import serial_blas

WORK = Limit("entries in one state of its simulation", 2**20, "Use a smaller memory.")
COMPARED_WORDS = Limit("words", 2**16, "Use fewer steps.")
# That of 8 levels and two more qubits.
QUICK_WORK = 4**8
# Below this share of a word's probability, the total variation is rounded off to be smooth.
SMOOTHING = 0.02
TRIAL_ITERATIONS = 15
# A structured circuit's angles are often a saddle point, which a nudge this large leaves.
NUDGE = 0.02


def tune(
    step: DeviceStep,
    process: Model | None = None,
    *,
    steps: int | None = None,
    iterations: int = 200,
) -> DeviceStep:
    """The step with other angles, whose noisy output is as close to ``process`` as was found.

    All angles of the step and its preparation are free, and so is the gauge. The step's gates,
    qubits and timing stay. The result is never worse, by the measure, than what was given. It is
    right only under that noise, and is no longer exact without it.

    Args:
        step: A result of `compile_for_device`, static or feed-forward.
        process: The default is the step's own model. Give the original if that is a compression.
        steps: The measure is the total variation over words of this length, by default 10 bits'
            worth. It is averaged over the first word and the next, so that a lucky start cannot
            hide a drift.
        iterations: The most steps of L-BFGS.
    """
    if not isinstance(step, DeviceStep):
        raise InputError(f"step must be from compile_for_device, but is a {type(step).__name__}.")
    given = repeated_step(step)
    target = _aligned(given.model if process is None else process, given)
    steps = judged_steps(target.alphabet) if steps is None else integer("steps", steps)
    iterations = integer("iterations", iterations)
    check_words(target.alphabet, steps)
    WORK.check("Tuning", _work(given))
    if len(given.noisy.angles) == 0:
        raise InputError(f"step must have rotations to tune, but has none on {given.device.name}.")

    wanted = _two_windows(target, steps, 2**given.step.symbol_bits)
    with serial_blas(), progress("Tuning", iterations) as report:
        trials = [_Descent(each, wanted, steps) for each in _openings(given)]
        before = trials[0].distance(given.noisy.angles)
        for trial in trials:
            trial.advance(min(iterations, TRIAL_ITERATIONS), lambda _: None)
        best = min(trials, key=lambda trial: trial.distance(trial.angles))
        best.advance(iterations, lambda _: report(1))
    tuned = best.step() if best.distance(best.angles) < before else given
    return replace(tuned, model=target, tuned=True)


def check_words(alphabet: Alphabet, steps: int) -> None:
    subject = f"Comparing the words of {steps} steps"
    COMPARED_WORDS.check(subject, 2 ** min(symbol_bits(len(alphabet)) * steps, 64))


def is_quick(step: RepeatedStep) -> bool:
    """Whether `tune` can do something for the step within a few seconds."""
    return len(step.noisy.angles) > 0 and _work(step) <= QUICK_WORK


def _work(step: RepeatedStep) -> int:
    """The size of the arrays in each iteration."""
    return 4 ** (len(step.noisy.kept) + len(step.qubits))


class _Descent:
    def __init__(self, step: RepeatedStep, wanted: Array, steps: int) -> None:
        self._step, self._wanted, self._steps = step, wanted, steps
        angles = step.noisy.angles
        self.angles = angles + NUDGE * np.random.default_rng(0).standard_normal(len(angles))

    def advance(self, iterations: int, report: Callable[[Array], None]) -> None:
        options = {"maxiter": iterations, "maxcor": 30}
        self.angles = scipy.optimize.minimize(
            self._loss, self.angles, jac=True, method="L-BFGS-B", options=options, callback=report
        ).x

    def distance(self, angles: Array) -> float:
        return self._loss(angles, smoothing=0)[0]

    def step(self) -> RepeatedStep:
        step, cut = self._step, len(angles_of(self._step.opening))
        opening = with_angles(step.opening, self.angles[:cut])
        return replace(step, opening=opening, body=with_angles(step.body, self.angles[cut:]))

    def _loss(self, angles: Array, smoothing: float = SMOOTHING) -> tuple[float, Array]:
        start, transfers, pullback = self._step.noisy.with_pullback(angles)
        channel, traces = transfers.sum(axis=0), transfers[:, 0]
        drift = [start]
        for _ in range(self._steps):
            drift.append(channel @ drift[-1])
        states = word_states(np.array([drift[0], drift[-1]]), transfers, self._steps - 1)
        gaps = states[-1] @ traces.T - self._wanted
        sizes = np.hypot(gaps, smoothing * self._wanted + 1e-12)

        # The same products, backwards.
        slope, by_transfers = gaps / sizes / 4, np.zeros_like(transfers)
        by_transfers[:, 0] = slope.T @ states[-1]
        slope = slope @ traces
        for earlier in reversed(states[:-1]):
            slope = slope.reshape(len(earlier), -1)
            by_transfers += (slope.T @ earlier).reshape(transfers.shape)
            slope = slope @ transfers.reshape(-1, len(start))
        by_start, by_later = slope
        for earlier in reversed(drift[:-1]):
            by_transfers += np.outer(by_later, earlier)
            by_later = by_later @ channel
        return float(sizes.sum() / 4), pullback(by_start + by_later, by_transfers)


def _openings(step: RepeatedStep) -> list[RepeatedStep]:
    """The step, and the step after its likeliest pure state, which takes far fewer gates."""
    weights, states = initial_ensemble(step.step)
    if len(weights) == 1 or step.tuned:
        return [step]
    gates = device_opening(pure_preparation(step.step, states[0], fit=True), step.step)
    pairs = {tuple(step.qubits[q] for q in gate.qubits) for gate in gates if len(gate.qubits) == 2}
    if not all({pair, pair[::-1]} & step.device.pairs for pair in pairs):
        return [step]
    opening = on_device(gates, step.step, step.device, step.qubits, echo=step.echo)
    return [step, replace(step, opening=opening)]


def _aligned(process: Model, step: RepeatedStep) -> QuantumModel:
    """The process, with its labels in the step's order."""
    check_model(process, "process")
    model, alphabet = as_quantum(process), step.model.alphabet
    if {*map(str, model.alphabet)} != {*map(str, alphabet)}:
        raise InputError(f"process must have the step's labels {alphabet}, not {model.alphabet}.")
    if model.alphabet == alphabet:
        return model
    return QuantumModel(aligned_tensor(model, alphabet), model.initial, alphabet)


def _two_windows(model: QuantumModel, steps: int, codes: int) -> Array:
    """The laws of the first word and of the next, with the last symbol on the last of two axes."""
    state = model.initial
    for _ in range(steps):
        state = branch(model.kraus, state[None])[0].sum(axis=0)
    tables = [probabilities(each, steps) for each in (model, model.starting_from(state))]
    return np.array([padded(table, (codes,) * steps) for table in tables]).reshape(-1, codes)
