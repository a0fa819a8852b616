"""One iteration of Hamiltonian Monte Carlo, for all chains at once.

Two things differ from the textbook. The leapfrog drifts by sin(h) and kicks by tan(h / 2), in place
of h and h / 2. It stays reversible and keeps volume, and it follows a standard normal exactly.

And a trajectory whose energy strays is run again with half the step, as often as needed. Its end is
accepted only if the way back needs just as many halvings, which keeps detailed balance.
"""

from typing import NamedTuple

import numpy as np

from qcircsim.hmc.density import Density, Points
from qcircsim.hmc.mass import Mass
from qcircsim.support.arguments import Array

# The range of the energy along a trajectory beyond which its step is halved.
ENERGY_RANGE = 4.0
# The rise of the energy at which a trajectory with the finest step has diverged.
DIVERGENCE = 1000.0
# If this many halvings still lead to where the density vanishes, more would only cost time.
HALVINGS_AT_A_WALL = 4


class Transition(NamedTuple):
    """The new points, and for each chain how it got there.

    Attributes:
        acceptance: The Metropolis probability with the full step, or 0 if that had to be halved.
        blocked: Whether it diverged by reaching a point without a finite density.
    """

    points: Points
    energies: Array
    acceptance: Array
    diverged: Array
    blocked: Array


class Path(NamedTuple):
    """The ends of trajectories. One that ``failed`` ends where it did so."""

    points: Points
    momenta: Array
    energies: Array
    failed: Array


def transition(
    density: Density,
    mass: Mass,
    start: Points,
    step: float,
    steps: int,
    halvings: int,
    rng: np.random.Generator,
) -> Transition:
    """Draw momenta, take ``steps`` of ``step``, halved up to ``halvings`` times, and decide."""

    def run(points: Points, momenta: Array, level: int) -> Path:
        return integrate(
            density, mass, points, momenta, step / 2**level, steps << level, level < halvings
        )

    def to_halve(path: Path, level: int) -> Array:
        if level == halvings:
            return np.zeros_like(path.failed)
        return path.failed & (np.isfinite(path.energies) | (level < HALVINGS_AT_A_WALL))

    momenta = rng.standard_normal(start.positions.shape)
    energies = _energies(start, momenta)
    path = run(start, momenta, 0)
    chances = acceptance = _chances(energies, path)
    rows, level = np.flatnonzero(to_halve(path, 0)), 0
    while len(rows):
        level += 1
        finer = run(start.take(rows), momenta[rows], level)
        returning = np.flatnonzero(~finer.failed)
        for coarser in reversed(range(level)):
            if len(returning):
                back = run(finer.points.take(returning), -finer.momenta[returning], coarser)
                returning = returning[to_halve(back, coarser)]
        chances = chances.copy()
        chances[rows[returning]] = _chances(energies[rows], finer)[returning]
        _overwrite(path, rows, finer)
        rows = rows[to_halve(finer, level)]

    blocked = ~np.isfinite(path.energies)
    if (rejected := rng.random(len(chances)) >= chances).any():
        path.points.put(rejected, start.take(rejected))
        path.energies[rejected] = energies[rejected]
    return Transition(path.points, path.energies, acceptance, path.failed, blocked)


def integrate(
    density: Density,
    mass: Mass,
    start: Points,
    momenta: Array,
    step: float,
    steps: int,
    strict: bool,
) -> Path:
    """Leapfrog. Each chain stops once its energy strays, if ``strict``, or else diverges."""
    drift, kick = np.sin(step * mass.frequencies), np.tan(step * mass.frequencies / 2)
    lowest = highest = _energies(start, momenta)
    points, forces = start, kick * mass.modes.pull(start.gradients)
    rows, ends = np.arange(len(momenta)), None
    for remaining in reversed(range(steps)):
        momenta = momenta + forces
        points = density(points.positions + mass.modes.push(drift * momenta))
        forces = kick * mass.modes.pull(points.gradients)
        momenta += forces
        energies = _energies(points, momenta)
        if strict:
            lowest, highest = np.minimum(lowest, energies), np.maximum(highest, energies)
            going = highest - lowest <= ENERGY_RANGE
        else:
            going = (energies - lowest <= DIVERGENCE) & np.isfinite(energies)
        if remaining and going.all():
            continue
        reached = Path(points, momenta, energies, ~going)
        if ends is None:
            ends = reached
        else:
            _overwrite(ends, rows, reached)
        if not remaining or not going.any():
            break
        points = points.take(going)
        rows, momenta, forces, lowest, highest = (
            array[going] for array in (rows, momenta, forces, lowest, highest)
        )
    assert ends is not None
    return ends


def _energies(points: Points, momenta: Array) -> Array:
    return np.vecdot(momenta, momenta) / 2 - points.values


def _chances(energies: Array, path: Path) -> Array:
    return np.where(path.failed, 0, np.exp(np.minimum(energies - path.energies, 0)))


def _overwrite(path: Path, rows: Array, other: Path) -> None:
    path.points.put(rows, other.points)
    path.momenta[rows], path.energies[rows], path.failed[rows] = other[1:]
