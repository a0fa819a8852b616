"""The Fisher metric: coordinates z = S^-1 x in which the density looks like a standard normal.

S is chosen so that z and the gradient by z have the same covariance. That minimises the Fisher
divergence to a standard normal, and for a Gaussian it is exact from any D + 1 distinct draws.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from qcircsim.support.arguments import Array

GROWTH_WHEN_FLAT = 1e4
# A floor on the spreads, relative to their average, for directions that a window did not explore.
SPREAD_FLOOR = 1e-8


@dataclass(frozen=True, eq=False)
class Metric:
    """S, as its diagonal or as a matrix, which `whiten` needs lower triangular. Vectors are rows.

    No covariance is ever formed, since that would square the condition number.
    """

    scale: Array

    @classmethod
    def diagonal(cls, moves: Array, slopes: Array) -> "Metric":
        return cls(np.sqrt(_spreads(moves) / _spreads(slopes)))

    @property
    def is_dense(self) -> bool:
        return self.scale.ndim == 2

    @property
    def matrix(self) -> Array:
        return self.scale if self.is_dense else np.diag(self.scale)

    def push(self, moves: Array) -> Array:
        """Moves of z as moves of x."""
        return moves @ self.scale.T if self.is_dense else moves * self.scale

    def pull(self, gradients: Array) -> Array:
        """Gradients by x as gradients by z."""
        return gradients @ self.scale if self.is_dense else gradients * self.scale

    def whiten(self, moves: Array) -> Array:
        """Moves of x as moves of z."""
        if self.is_dense:
            return scipy.linalg.solve_triangular(
                self.scale, moves.T, lower=True, check_finite=False
            ).T
        return moves / self.scale

    def distortion(self, other: "Metric") -> float:
        """The largest factor by which the two disagree about a length."""
        if self.is_dense or other.is_dense:
            ratios = scipy.linalg.svdvals(self.whiten(other.matrix.T))
        else:
            ratios = other.scale / self.scale
        return float(max(ratios.max(), 1 / ratios.min()))

    def misfit(self, moves: Array, slopes: Array) -> float:
        """The Fisher divergence to a standard normal, up to a constant, that a window shows."""
        return float(np.mean(self.whiten(moves) ** 2 + self.pull(slopes) ** 2))

    def refit(self, moves: Array, slopes: Array, *, dense: bool, bounded: bool) -> "Metric":
        """The metric of a window's positions and gradients, each less its chain's mean.

        Along a coordinate whose gradient never changed, the scale is far too small, unless the
        density is ``bounded`` by hard edges. Then the draws alone tell its width.
        """
        moves, slopes = self.whiten(moves), self.pull(slopes)
        widths, steepness = _spreads(moves), _spreads(slopes)
        if not widths.any():
            return self
        measured = (widths > 0) & (steepness > 0)
        if dense and measured.all():
            return Metric(triangular(self.push(_balance(moves, slopes).T)))
        fallback = np.where(bounded & (widths > 0), widths, GROWTH_WHEN_FLAT)
        return Metric(self.scale * np.where(measured, np.sqrt(widths / steepness), fallback))


def triangular(rows: Array) -> Array:
    """The lower triangle T with T T^T = rows^T rows."""
    return np.transpose(np.linalg.qr(rows, mode="r"))


def _spreads(rows: Array) -> Array:
    return np.sqrt(np.mean(rows**2, axis=0))


def _balance(moves: Array, slopes: Array) -> Array:
    """A with A^-1 Cov(moves) A^-T = A^T Cov(slopes) A, from triangular factors of the two."""
    size = moves.shape[1]
    move_factor, slope_factor = (
        triangular(
            np.vstack([rows, SPREAD_FLOOR * np.linalg.norm(rows) / size**0.5 * np.eye(size)])
        )
        for rows in (moves, slopes)
    )
    _, strengths, directions = np.linalg.svd(slope_factor.T @ move_factor)
    return move_factor @ directions.T / np.sqrt(strengths)
