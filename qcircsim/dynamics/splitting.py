"""Steps that split a noisy evolution: half of the Hamiltonian, the noise, and the other half.

The Hamiltonian's halves are exact. The error is a relative one of about (pace * step)^2 / 12 in
the effect of the noise, where the pace is how fast the noise operators act or change.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import TypeVar

import numpy as np

from qcircsim.dynamics.flow_kernels import follow
from qcircsim.dynamics.flows import plan_flow
from qcircsim.dynamics.lindbladian import Lindbladian
from qcircsim.dynamics.operators import dense, norm_bound
from qcircsim.dynamics.pieces import Piece, smooth_pieces
from qcircsim.dynamics.superoperators import Operators
from qcircsim.linalg.matrices import dagger
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.progress import progress

Prepared = TypeVar("Prepared")

STEPS_PER_REPORT = 256
# About how much of an oscillation the polynomial of one piece can follow.
RADIANS_PER_PIECE = 8


@dataclass(frozen=True, eq=False)
class Step:
    """The unitaries ``before`` and ``after`` the noise, and the noise operators in the middle."""

    length: float
    before: Array
    noises: list[Array]
    after: Array


def split_steps(
    system: Lindbladian,
    times: Array,
    tolerance: float,
    pace: Callable[[Operators], float],
    prepare: Callable[[Step], Prepared],
) -> Iterator[tuple[Prepared, bool]]:
    """Each prepared step in order, and whether it ends at one of ``times``."""
    limits.MEMORY.check("The system", system.dim)
    with progress("Following the noise", times[-1] - times[0]) as report:
        for piece in smooth_pieces(system, times, tolerance / 100):
            density = max(*map(pace, piece.samples), _modulation(piece)) / np.sqrt(12 * tolerance)
            limits.TIME_STEPS.check("Each trajectory", density * piece.length)
            stretch = (_constant if len(piece.samples) == 1 else _varying)(piece, prepare)
            for gap, (start, end) in enumerate(pairwise(piece.grid)):
                count = max(int(np.ceil(density * (end - start))), 1)
                for index, step in enumerate(stretch(start, end, count), 1):
                    yield step, index == count and gap < piece.outputs
                    if index % STEPS_PER_REPORT == 0:
                        report((end - start) * STEPS_PER_REPORT / count)
                report((end - start) * (count % STEPS_PER_REPORT) / count)


def spectral_norm(matrix: Array) -> float:
    return float(np.linalg.norm(matrix, 2))


def turning_rate(hamiltonian: Array, noise: Array) -> float:
    """How fast the Hamiltonian changes a noise operator: |[H, [H, L]]| / |L|, to the power 1/2."""
    turned = hamiltonian @ noise - noise @ hamiltonian
    twice = spectral_norm(hamiltonian @ turned - turned @ hamiltonian)
    return float(np.sqrt(twice / spectral_norm(noise))) if twice else 0.0


def _modulation(piece: Piece) -> float:
    """The pace of the operators' own changes. One of H matters as far as it turns the state."""
    first, *others = piece.samples
    change = 0.0
    for sample in others:
        turn = norm_bound(sample.hamiltonian - first.hamiltonian) * piece.length
        change = max(change, min(turn, 1.0))
        for old, new in zip(first.jumps, sample.jumps, strict=True):
            change = max(change, norm_bound(new - old) / (norm_bound(new) + norm_bound(old) or 1))
    return RADIANS_PER_PIECE * float(np.sqrt(change)) / piece.length


def _constant(
    piece: Piece, prepare: Callable[[Step], Prepared]
) -> Callable[[float, float, int], Iterator[Prepared]]:
    (operators,) = piece.samples
    energies, basis = np.linalg.eigh(dense(operators.hamiltonian))
    noises = list(map(dense, operators.jumps))
    latest: tuple[float, Prepared] | None = None

    def stretch(start: float, end: float, count: int) -> Iterator[Prepared]:
        nonlocal latest
        length = (end - start) / count
        if latest is None or abs(latest[0] - length) * count > 4 * np.spacing(abs(end)):
            half = (basis * np.exp(-0.5j * length * energies)) @ dagger(basis)
            latest = length, prepare(Step(length, half, noises, half))
        return repeat(latest[1], count)

    return stretch


def _varying(
    piece: Piece, prepare: Callable[[Step], Prepared]
) -> Callable[[float, float, int], Iterator[Prepared]]:
    generator = piece.fit(lambda operators: -1j * operators.hamiltonian).on_pairs()
    flow = plan_flow(generator, piece.grid, 1e-12)
    noises, basis = piece.fit_jumps(), np.eye(generator.size)[::2]

    def stretch(start: float, end: float, count: int) -> Iterator[Prepared]:
        length = (end - start) / count
        for index in range(count):
            times = start + length * (index + np.array([0, 0.5, 1]))
            _, half, whole = np.stack([follow(flow, ket, times).view(complex) for ket in basis], 2)
            middle = [dense(noise.at(times[1])) for noise in noises]
            yield prepare(Step(length, half, middle, whole @ dagger(half)))

    return stretch
