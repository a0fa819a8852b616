"""Time-dependent operators, cut into pieces of time on which they are polynomials.

The solvers then never call the user's functions. So they run compiled, they meet a switch at the
edge of a piece, and they cannot step over a pulse.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse
from numpy.polynomial import chebyshev, polynomial

from qcircsim.dynamics.lindbladian import Lindbladian
from qcircsim.dynamics.operators import DENSE_LEVELS, Matrix, norm_bound
from qcircsim.dynamics.superoperators import Operators
from qcircsim.support import limits
from qcircsim.support.arguments import Array

DEGREE = 9
NODES = chebyshev.chebpts1(DEGREE + 1)
VALUES_TO_COEFFICIENTS = np.linalg.inv(polynomial.polyvander(NODES, DEGREE))
# Besides the output times, the operators are looked at this many times in search of pulses.
PROBES = 1024
ROUND_OFF = 1e-12


@dataclass(frozen=True, eq=False)
class MatrixPolynomial:
    """A(t) = sum_j A_j s^j, where s = (t - center) / radius. It is stored as [A_0 A_1 ...]."""

    blocks: Matrix
    size: int
    center: float = 0.0
    radius: float = 1.0

    @property
    def degree(self) -> int:
        return self.blocks.shape[1] // self.size - 1

    @cached_property
    def norm(self) -> float:
        """A bound on the eigenvalues while |s| <= 1."""
        return norm_bound(self.blocks)

    def at(self, time: float) -> Matrix:
        """A(time), which is dense unless that would be wasteful."""
        if self._dense_blocks is not None:
            return self._powers(time) @ self._dense_blocks
        if not self.degree:
            return self.blocks
        identity = scipy.sparse.eye_array(self.size)
        return self.blocks @ scipy.sparse.kron(self._powers(time)[:, None], identity, format="csr")

    def apply(self, time: float, vector: Array) -> Array:
        """A(time) times a vector."""
        return self.blocks @ np.outer(self._powers(time), vector).ravel()

    def on_pairs(self) -> "MatrixPolynomial":
        """The real matrix that acts alike on a complex vector's ``view(float)``."""
        real, imag = self.blocks.data.real, self.blocks.data.imag
        cells = np.stack([real, -imag, imag, real], axis=1).reshape(-1, 2, 2)
        shape = 2 * self.blocks.shape[0], 2 * self.blocks.shape[1]
        blocks = scipy.sparse.bsr_array(
            (cells, self.blocks.indices, self.blocks.indptr), shape
        ).tocsr()
        blocks.eliminate_zeros()
        return MatrixPolynomial(blocks, 2 * self.size, self.center, self.radius)

    def _powers(self, time: float) -> Array:
        return ((time - self.center) / self.radius) ** np.arange(self.degree + 1)

    @cached_property
    def _dense_blocks(self) -> Array | None:
        if self.size > DENSE_LEVELS and 4 * self.blocks.nnz < self.size**2:
            return None
        return self.blocks.toarray().reshape(-1, self.degree + 1, self.size)


@dataclass(frozen=True, eq=False)
class Piece:
    """A span of time, with the operators at its Chebyshev nodes, or just once if constant.

    Attributes:
        grid: The start, the output times in between, and the end.
        is_output: Which times of the grid are to be reported. The start never is.
        tolerance: This piece's share of the error.
    """

    grid: Array
    is_output: Array
    samples: list[Operators]
    tolerance: float

    @property
    def length(self) -> float:
        return float(self.grid[-1] - self.grid[0])

    def fit(self, matrix_of: Callable[[Operators], Matrix]) -> MatrixPolynomial:
        """The polynomial through a matrix that is made from the operators."""
        return self._through([matrix_of(sample) for sample in self.samples])

    def fit_jumps(self) -> list[MatrixPolynomial]:
        channels = zip(*(sample.jumps for sample in self.samples), strict=True)
        return [self._through(matrices) for matrices in channels]

    def _through(self, matrices: Sequence[Matrix]) -> MatrixPolynomial:
        values = [
            each.tocsr() if scipy.sparse.issparse(each) else scipy.sparse.csr_array(each)
            for each in matrices
        ]
        first, (rows, size) = values[0], values[0].shape
        if len(values) == 1:
            return MatrixPolynomial(first, size)
        # Fitting the changes leaves the constant entries out of the higher powers altogether.
        changes = [(value - first).tocoo() for value in values]
        places = [change.row.astype(np.int64) * size + change.col for change in changes]
        varying = np.unique(np.concatenate(places))
        table = np.zeros((len(values), len(varying)), np.result_type(*(v.dtype for v in values)))
        for node, (change, place) in enumerate(zip(changes, places, strict=True)):
            table[node, np.searchsorted(varying, place)] = change.data
        row, column = np.divmod(varying, size)
        columns = np.add.outer(size * np.arange(DEGREE + 1), column).ravel()
        entries = (VALUES_TO_COEFFICIENTS @ table).ravel(), (np.tile(row, DEGREE + 1), columns)
        shape = rows, size * (DEGREE + 1)
        blocks = scipy.sparse.csr_array(entries, shape)
        blocks += scipy.sparse.csr_array((first.data, first.indices, first.indptr), shape)
        return MatrixPolynomial(blocks, size, self.grid[0] + self.length / 2, self.length / 2)


def smooth_pieces(system: Lindbladian, times: Array, tolerance: float) -> Iterator[Piece]:
    """Pieces that cover the times in order, and change the evolution by less than ``tolerance``."""
    if len(times) == 1:
        return
    if system.is_constant:
        yield Piece(times, np.arange(len(times)) > 0, [system.at(0.0)], tolerance)
        return
    span = times[-1] - times[0]
    signature = _signature(system.dim, span)
    probes = np.union1d(times, np.linspace(times[0], times[-1], PROBES))
    probed = np.array([signature(system.at(time)) for time in probes])
    floor = max(tolerance / span, ROUND_OFF * np.abs(probed).max())
    pending, count = [(times[0], times[-1])], 0
    while pending:
        start, end = pending.pop()
        middle, radius = (start + end) / 2, (end - start) / 2
        samples = [system.at(middle + radius * node) for node in NODES]
        # The edges are checked from just inside, so that a switch right on one costs nothing.
        extra = [np.nextafter(start, end), middle, np.nextafter(end, start)]
        inside = slice(np.searchsorted(probes, start, "right"), np.searchsorted(probes, end))
        checked = np.concatenate([extra, probes[inside]])
        actual = np.vstack([*(signature(system.at(time)) for time in extra), probed[inside]])
        coefficients = VALUES_TO_COEFFICIENTS @ np.array([signature(s) for s in samples])
        fitted = polynomial.polyvander((checked - middle) / radius, DEGREE) @ coefficients
        error = np.abs(fitted - actual).max()
        negligible = error * radius < tolerance / 100 or radius < 64 * np.spacing(abs(middle))
        if error > floor and not negligible:
            pending += [(middle, end), (start, middle)]
            continue
        count += 1
        limits.TIME_PIECES.check("The time dependence", count)
        grid = np.concatenate([[start], times[(start < times) & (times < end)], [end]])
        share = max((end - start) / span, 1e-4)
        yield Piece(grid, np.isin(grid, times) & (grid > start), samples, share * tolerance)


def _signature(size: int, span: float) -> Callable[[Operators], Array]:
    """A few numbers, in units of a rate, that change whenever the master equation does."""
    rng = np.random.default_rng(0)
    ket = np.exp(2j * np.pi * rng.random(size))
    bras = np.exp(2j * np.pi * rng.random((4, size)))

    def signature(operators: Operators) -> Array:
        images = [bras @ (jump @ ket) for jump in operators.jumps]
        amplitudes = [image / np.sqrt(span) for image in images]
        rates = [np.abs(image) ** 2 for image in images]
        return np.concatenate([bras @ (operators.drift @ ket), *amplitudes, *rates])

    return signature
