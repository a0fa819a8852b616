"""The least-squares problem whose solution is the angles of a template."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qcircsim.linalg.matrices import dagger, padded
from qcircsim.support.arguments import Array
from qcircsim.synthesis.fit_kernels import propagate
from qcircsim.synthesis.instrument import Instrument
from qcircsim.synthesis.templates import Template

NO_SLOPES = np.empty((0, 0, 0), complex)


class Point(NamedTuple):
    """The unknowns. The gauge is the first D columns of the unitary ``frame``."""

    angles: Array
    frame: Array
    phases: Array


@dataclass(frozen=True)
class StepProblem:
    """C(angles) W = stack(exp(i phase_y) W K_y), with the gauge W and the phases free.

    The error is multiplied from the right by the matrix ``weights``, if there is one.
    """

    template: Template
    instrument: Instrument
    weights: Array | None = None

    def residual(self, point: Point) -> Array:
        gauge = point.frame[:, : self.instrument.memory_dim]
        wanted = (gauge @ self._phased(point)).reshape(-1, gauge.shape[1])
        actual = np.zeros_like(wanted)
        actual[: len(gauge)] = gauge
        self._propagate(point, actual, NO_SLOPES)
        return self._weighted(actual - wanted)

    def linearized(self, point: Point) -> tuple[Array, Callable[[Array], Array]]:
        """Derivatives are taken with the circuit undone, which needs only one pass through it."""
        size, levels = self.instrument.memory_dim, len(point.frame)
        outcomes, angles = len(point.phases), len(point.angles)
        product = np.kron(np.eye(outcomes), point.frame)
        row, column = self._gauge_entries()
        count = angles + outcomes + size + 2 * len(row)
        slopes = np.empty((count, len(product), size), complex)
        self._propagate(point, product, slopes[:angles])

        undo, phased = dagger(product), self._phased(point)
        returns = undo.reshape(-1, outcomes, levels).swapaxes(0, 1) @ point.frame
        slopes[angles : angles + outcomes] = -1j * returns[:, :, :size] @ phased
        # How the residual moves when the gauge gains the entry [a, b], in its own frame.
        moves = -np.tensordot(returns, phased, (0, 0)).transpose(1, 2, 0, 3)
        a, b = np.indices((levels, size))
        moves[a, b, a, b] += 1
        mirrored = moves[column, np.minimum(row, size - 1)] * (row < size)[:, None, None]
        slopes[angles + outcomes :] = np.concatenate(
            [
                1j * moves[range(size), range(size)],
                moves[row, column] - mirrored,
                1j * (moves[row, column] + mirrored),
            ]
        )
        jacobian = self._weighted(slopes).reshape(count, -1).view(float)
        return jacobian, lambda residual: (undo @ residual).view(float).ravel()

    def moved(self, point: Point, step: Array) -> Point:
        size, levels = self.instrument.memory_dim, len(point.frame)
        row, column = self._gauge_entries()
        cuts = np.cumsum([len(point.angles), len(point.phases), size, len(row)])
        angles, phases, diagonal, real, imag = np.split(step, cuts)
        half = np.diag(padded(0.25j * diagonal, (levels,)))
        half[row, column] = (real + 1j * imag) / 2
        half -= dagger(half)
        cayley = np.linalg.solve(np.eye(levels) - half, np.eye(levels) + half)
        return Point(point.angles + angles, point.frame @ cayley, point.phases + phases)

    def _gauge_entries(self) -> tuple[Array, ...]:
        return np.nonzero(np.tri(2 ** len(self.instrument.memory), self.instrument.memory_dim, -1))

    def _phased(self, point: Point) -> Array:
        return self.instrument.operators * np.exp(1j * point.phases)[:, None, None]

    def _propagate(self, point: Point, matrix: Array, slopes: Array) -> None:
        propagate(self.template.slots, len(self.instrument.memory), point.angles, matrix, slopes)

    def _weighted(self, array: Array) -> Array:
        return array if self.weights is None else array @ self.weights
