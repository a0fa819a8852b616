"""Means and covariances of more draws than fit in memory, and their distance from a Gaussian."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from qcircsim.hmc.metric import Metric
from qcircsim.models import checks
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

MAX_COVARIANCE_DIM = 1024
BUFFER_ENTRIES = 2**18


@dataclass(frozen=True, eq=False)
class Moments:
    """Of ``count`` draws.

    Attributes:
        factor: F with covariance F F^T, which stays accurate at condition numbers where the
            covariance itself cannot be stored. It is None for a diagonal metric in over 1,024
            dimensions.
    """

    count: int
    mean: Array
    variance: Array
    factor: Array | None

    @property
    def covariance(self) -> Array:
        factor = self._required_factor()
        return factor @ factor.T

    def kl_to_gaussian(self, mean: ArrayLike, factor: ArrayLike) -> float:
        """KL(the Gaussian with these moments || N(mean, factor factor^T)), in nats.

        ``factor`` is a square matrix, or a vector of standard deviations. For independent draws
        from that target the expected value is D (D + 3) / (4 count).
        """
        size = len(self.mean)
        center = checks.numeric_array(mean, "mean", real=True)
        target = checks.numeric_array(factor, "factor", real=True)
        if center.shape not in ((), (size,)) or target.shape not in ((size,), (size, size)):
            raise InputError(
                f"mean and factor must be for {size} dimensions, but have shapes {center.shape} "
                f"and {target.shape}."
            )
        columns = np.column_stack([self.mean - center, self._required_factor()])
        whitened = (
            columns / target[:, None] if target.ndim == 1 else np.linalg.solve(target, columns)
        )
        ratios = scipy.linalg.svdvals(whitened[:, 1:]) ** 2
        with np.errstate(divide="ignore"):
            return float(np.sum(ratios - 1 - np.log(ratios) + whitened[:, 0] ** 2) / 2)

    def _required_factor(self) -> Array:
        if self.factor is None:
            raise InputError(
                f'A covariance in over {MAX_COVARIANCE_DIM} dimensions needs metric="dense".'
            )
        return self.factor


class MomentStream:
    """Sums in the metric's coordinates, about a typical draw, where nothing cancels or is lost."""

    def __init__(self, metric: Metric, positions: Array) -> None:
        chains, dim = positions.shape
        self._metric, self._origin = metric, positions.mean(axis=0)
        self._buffer = np.empty((max(BUFFER_ENTRIES // positions.size, 1), chains, dim))
        self._is_full = metric.is_dense or dim <= MAX_COVARIANCE_DIM
        self._sum, self._squares = np.zeros(dim), np.zeros((dim, dim) if self._is_full else dim)
        self._buffered = self._count = 0

    def add(self, positions: Array) -> None:
        self._buffer[self._buffered] = positions
        self._buffered += 1
        if self._buffered == len(self._buffer):
            self._flush()

    def moments(self) -> Moments:
        self._flush()
        shift, degrees = self._sum / self._count, max(self._count - 1, 1)
        mean = self._origin + self._metric.push(shift)
        if not self._is_full:
            variance = np.maximum(self._squares - self._sum * shift, 0) / degrees
            return Moments(self._count, mean, variance * self._metric.scale**2, None)
        weights, axes = np.linalg.eigh((self._squares - np.outer(self._sum, shift)) / degrees)
        factor = self._metric.push((axes * np.sqrt(np.maximum(weights, 0))).T).T
        return Moments(self._count, mean, np.vecdot(factor, factor), factor)

    def _flush(self) -> None:
        moves = self._buffer[: self._buffered].reshape(-1, len(self._origin)) - self._origin
        rows = self._metric.whiten(moves)
        self._sum += rows.sum(axis=0)
        self._squares += rows.T @ rows if self._is_full else np.sum(rows**2, axis=0)
        self._count, self._buffered = self._count + len(rows), 0
