"""A system driven by Ornstein-Uhlenbeck noise, and its trajectories."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.dynamics.lindbladian import Lindbladian, check_system
from qcircsim.dynamics.operators import (
    Matrix,
    OperatorLike,
    check_hermitian,
    checked_state,
    checked_tolerance,
    dense,
    draw_vectors,
)
from qcircsim.dynamics.results import Averager, Trajectories
from qcircsim.dynamics.splitting import Step, split_steps, turning_rate
from qcircsim.dynamics.superoperators import Operators
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator, positive
from qcircsim.support.threads import serial_blas


class ColoredNoise:
    """d psi = -i H psi dt - i L psi o dX, where dX = -gamma X dt + dW and X is stationary.

    Args:
        hamiltonian: H, in any form that `Lindbladian` takes.
        coupling: The Hermitian operator L, likewise.
        gamma: The rate at which the noise forgets.

    Attributes:
        white_limit: The Lindbladian of gamma = 0, whose one jump operator is L.
    """

    def __init__(self, hamiltonian: OperatorLike, coupling: OperatorLike, gamma: float) -> None:
        self.gamma = positive("gamma", gamma)
        self.white_limit = Lindbladian(hamiltonian, [coupling])
        coupling_of(self.white_limit.at(0.0))

    def __repr__(self) -> str:
        return f"ColoredNoise(dim={self.white_limit.dim}, gamma={self.gamma:g})"


@dataclass(frozen=True, eq=False, repr=False)
class ColoredTrajectories(Trajectories):
    """Trajectories with the noise that drove them.

    Attributes:
        noise: X, with shape ``(count, times)``.
    """

    noise: Array


def colored_trajectories(
    system: ColoredNoise,
    state: OperatorLike,
    times: ArrayLike,
    *,
    count: int = 1000,
    observables: Iterable[OperatorLike] | None = None,
    seed: Seed = None,
    keep_paths: bool = False,
    tolerance: float = 1e-4,
) -> ColoredTrajectories:
    """Steps of exp(-iH dt/2) exp(-iL dX) exp(-iH dt/2), with exact increments of X.

    The arguments are those of `trajectories`, and ``tolerance`` is the bias to aim for.
    """
    check_system(system, ColoredNoise)
    white, gamma, rng = system.white_limit, system.gamma, generator(seed)
    averager = Averager(white.dim, times, count, observables, keep_paths)
    limits.RESULT.check("The noise record", averager.count * len(averager.times))
    start, tolerance = checked_state(state, white.dim), checked_tolerance(tolerance)
    steps = split_steps(white, averager.times, tolerance, lambda each: _pace(each, gamma), _kick)
    spread = np.sqrt(0.5 / gamma)
    record = [spread * rng.standard_normal(averager.count)]

    def blocks() -> Iterator[Array]:
        states, noise = draw_vectors(start, averager.count, rng), record[0]
        yield states[None]
        for (length, into, strengths, back), is_output in steps:
            fresh = spread * np.sqrt(-np.expm1(-2 * gamma * length))
            change = np.expm1(-gamma * length) * noise + fresh * rng.standard_normal(len(noise))
            states = (states @ into * np.exp(np.outer(change, -1j * strengths))) @ back
            noise = noise + change
            if is_output:
                record.append(noise)
                yield states[None]

    with serial_blas():
        fields = averager.fields(blocks())
    return ColoredTrajectories(**fields, noise=np.array(record).T)


def coupling_of(operators: Operators) -> Matrix:
    (coupling,) = operators.jumps
    check_hermitian(coupling, "coupling")
    return coupling


def _pace(operators: Operators, gamma: float) -> float:
    """If H and L commute, a step of any length is exact."""
    coupling = dense(coupling_of(operators))
    turning = turning_rate(dense(operators.hamiltonian), coupling)
    dephasing = np.ptp(np.linalg.eigvalsh(coupling)) ** 2 / 2
    return float(np.linalg.norm([turning, dephasing, gamma])) if turning else 0.0


def _kick(step: Step) -> tuple[float, Array, Array, Array]:
    """The length, the map of rows into L's eigenbasis, its eigenvalues, and the map back."""
    strengths, basis = np.linalg.eigh(step.noises[0])
    return step.length, step.before.T @ basis.conj(), strengths, (step.after @ basis).T
