"""The mass matrix: a density matrix rho in the Fisher metric, M = S^-T (D Re rho) S^-1.

rho never depends on the position, so it may change between iterations without biasing the draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from qcircsim.dynamics.walk import walk_step
from qcircsim.hmc.metric import Metric
from qcircsim.linalg.matrices import dagger
from qcircsim.support.arguments import Array, number, positive


class Mass(NamedTuple):
    """A mass matrix by its normal modes, and their frequencies under a standard normal."""

    modes: Metric
    frequencies: Array | float


@dataclass(frozen=True)
class Walk:
    """rho <- (1 - tether) V rho V^dagger + tether rho_0, with V a step of the circular walk.

    Attributes:
        ratio: The largest eigenvalue of rho_0 over its smallest. They are spaced geometrically.
        dt: The time of one step of the walk.
        tether: How strongly each iteration pulls rho back to rho_0.
    """

    ratio: float = 2.0
    dt: float = 0.1
    tether: float = 0.0

    def __post_init__(self) -> None:
        number("ratio", self.ratio, 1, 1e6)
        positive("dt", self.dt)
        number("tether", self.tether, 0, 1)

    def states(self, dim: int, rng: np.random.Generator) -> Iterator[Array]:
        spectrum = np.geomspace(1, self.ratio, dim)
        state = home = np.diag(spectrum / spectrum.sum())
        while True:
            turn = walk_step((dim, dim), self.dt, rng)
            state = (1 - self.tether) * turn @ state @ dagger(turn) + self.tether * home
            yield state


def masses(metric: Metric, walk: Walk | None, rng: np.random.Generator) -> Iterator[Mass]:
    """The mass for each iteration. Without a walk, rho is maximally mixed."""
    if walk is None:
        yield from repeat(Mass(metric, 1.0))
    else:
        dim = len(metric.scale)
        for state in walk.states(dim, rng):
            weights, modes = np.linalg.eigh(dim * state.real)
            yield Mass(Metric(metric.push(modes.T).T), weights**-0.5)
