"""Diffusive trajectories: the stochastic Schrodinger and master equations."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.dynamics.homodyne import Homodyne
from qcircsim.dynamics.lindbladian import Lindbladian, check_system
from qcircsim.dynamics.operators import (
    OperatorLike,
    as_density,
    checked_state,
    checked_tolerance,
    dense,
)
from qcircsim.dynamics.results import Averager, Trajectories
from qcircsim.dynamics.splitting import Step, spectral_norm, split_steps, turning_rate
from qcircsim.dynamics.superoperators import Operators
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator
from qcircsim.support.threads import serial_blas

MIN_EFFECTIVE_COUNT = 30


@dataclass(frozen=True, eq=False, repr=False)
class DiffusiveTrajectories(Trajectories):
    """Trajectories with their measurement records.

    Attributes:
        records: The increment of each channel's signal Y between two times, ``(count, channels,
            times - 1)``. Divide by ``numpy.diff(times)`` for the current.
        weights: Each trajectory's final squared norm or trace. In the linear equation it is the
            likelihood ratio of its record, and otherwise 1.
    """

    records: Array
    weights: Array

    @property
    def effective_count(self) -> float:
        """How many equally weighted trajectories the final averages are worth."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    def _details(self) -> list[str]:
        if np.allclose(self.weights, 1):
            return []
        return [f"their weights make them worth {self.effective_count:,.0f} at the end"]


def diffusive_trajectories(
    system: Lindbladian,
    state: OperatorLike,
    times: ArrayLike,
    *,
    count: int = 1000,
    observables: Iterable[OperatorLike] | None = None,
    seed: Seed = None,
    keep_paths: bool = False,
    tolerance: float = 1e-4,
    linear: bool = False,
    efficiency: ArrayLike = 1.0,
) -> DiffusiveTrajectories:
    """d psi = K psi dt + sum_k L_k psi dY_k, normalized, where dY_k = <L_k + L_k^dagger> dt + dW_k.

    A vector follows this stochastic Schrodinger equation. A density matrix follows the stochastic
    master equation, and so does any state if the efficiency is below 1. The arguments are those of
    `trajectories`, and:

    Args:
        tolerance: The bias to aim for. The number of steps grows as its inverse square root.
        linear: Whether to solve the linear equation, in which Y is a Wiener process and states are
            not normalized. Its weights spread exponentially, so it suits short times only.
        efficiency: The detected share of all channels or of each. The signal gains its square root.
    """
    check_system(system)
    efficiencies, start = system.efficiencies(efficiency), checked_state(state, system.dim)
    start = as_density(start) if efficiencies.min() < 1 else start
    averager = Averager(system.dim, times, count, observables, keep_paths, mixed=start.ndim == 2)
    shape = averager.count, system.channels, len(averager.times) - 1
    limits.RESULT.check("The measurement record", np.prod(shape, dtype=float))
    records, weights, rng = np.zeros(shape), np.ones(averager.count), generator(seed)
    steps = measurement_steps(system, averager.times, checked_tolerance(tolerance), efficiencies)

    def blocks() -> Iterator[Array]:
        states, interval = np.repeat(start[None], averager.count, axis=0), 0
        yield states[None]
        for measurements, is_output in steps:
            for each in measurements:
                states, signals = each.measure(states, rng.standard_normal(len(states)), linear)
                records[:, each.channel, interval] += signals
            if is_output:
                interval += 1
                yield states[None]
        traces = np.vecdot(states, states) if start.ndim == 1 else np.einsum("sii->s", states)
        weights[:] = traces.real

    with serial_blas():
        result = DiffusiveTrajectories(
            **averager.fields(blocks()), records=records, weights=weights
        )
    if result.effective_count < min(averager.count / 10, MIN_EFFECTIVE_COUNT):
        warnings.warn(
            f"The weights of the linear equation have collapsed onto {result.effective_count:.0f} "
            "trajectories, so its late averages and their errors are unreliable. Use linear=False.",
            RuntimeWarning,
            stacklevel=2,
        )
    return result


def measurement_steps(
    system: Lindbladian, times: Array, tolerance: float, efficiencies: Array
) -> Iterator[tuple[list[Homodyne], bool]]:
    """The measurements of each step, and whether it ends at one of ``times``."""
    return split_steps(system, times, tolerance, _pace, partial(_measurements, efficiencies))


def _pace(operators: Operators) -> float:
    hamiltonian, noises = dense(operators.hamiltonian), list(map(dense, operators.jumps))
    # Coherences decay at up to twice the rate of the jumps.
    rate = 2 * sum(spectral_norm(noise) ** 2 for noise in noises)
    return float(np.hypot(rate, max(turning_rate(hamiltonian, noise) for noise in noises)))


def _measurements(efficiencies: Array, step: Step) -> list[Homodyne]:
    """The channels in turn and back again, since a symmetric order keeps the second order."""
    last = len(step.noises) - 1
    there = [
        Homodyne.of(channel, noise, efficiency, step.length / (1 if channel == last else 2))
        for channel, (noise, efficiency) in enumerate(zip(step.noises, efficiencies, strict=True))
    ]
    turns = there + there[-2::-1]
    turns[0] = replace(turns[0], kraus=turns[0].kraus @ step.before)
    turns[-1] = replace(turns[-1], kraus=step.after @ turns[-1].kraus)
    return turns
