"""Time-dependent operators, cut into pieces of time on which they are polynomials.

The solvers then never call the user's functions. So they run compiled, they meet a switch at the
edge of a piece, and they cannot step over a pulse.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse
from numpy.polynomial import chebyshev, polynomial

from qcircsim.dynamics.lindbladian import Lindbladian
from qcircsim.dynamics.operators import Matrix, as_matrix
from qcircsim.dynamics.polynomials import MatrixPolynomial
from qcircsim.dynamics.superoperators import Operators
from qcircsim.dynamics.time_dependence import Function, Modulated
from qcircsim.linalg.matrices import gaussian
from qcircsim.support import limits
from qcircsim.support.arguments import Array

DEGREE = 13
NODES = chebyshev.chebpts1(DEGREE + 1)
VANDERMONDE = scipy.linalg.lu_factor(polynomial.polyvander(NODES, DEGREE))
# Besides the output times, the operators are looked at this many times in search of pulses.
PROBES = 1024
ROUND_OFF = 1e-12


@dataclass(frozen=True, eq=False)
class Piece:
    """A span of time on which the master equation is a blend of a few samples of itself.

    Attributes:
        grid: The start, the output times in between, and the end.
        outputs: How many times after the start are output times: all, or all but the end.
        tolerance: This piece's share of the error.
        samples: The operators at a few times, or at just one if they are constant here.
        weights: For each later sample, the polynomial that multiplies its change from the first.
    """

    grid: Array
    outputs: int
    tolerance: float
    samples: list[Operators]
    weights: Array

    @property
    def length(self) -> float:
        return float(self.grid[-1] - self.grid[0])

    def fit(self, matrix_of: Callable[[Operators], Matrix]) -> MatrixPolynomial:
        """The course of a matrix that is linear in the operators, or in their master equation."""
        return self._blend([matrix_of(sample) for sample in self.samples])

    def fit_jumps(self) -> list[MatrixPolynomial]:
        return list(map(self._blend, zip(*(sample.jumps for sample in self.samples), strict=True)))

    def _blend(self, matrices: Sequence[Matrix]) -> MatrixPolynomial:
        if len(matrices) == 1:
            return MatrixPolynomial(matrices[0])
        first, *others = map(scipy.sparse.csr_array, matrices)
        bounds = np.abs(self.weights).sum(axis=1)
        changes = [(other - first) * bound for other, bound in zip(others, bounds, strict=True)]
        return MatrixPolynomial(
            scipy.sparse.hstack([first, *changes], format="csr"),
            np.vstack([np.eye(1, DEGREE + 1), self.weights / bounds[:, None]]),
            center=float(self.grid[0] + self.grid[-1]) / 2,
            radius=self.length / 2,
        )


def smooth_pieces(system: Lindbladian, times: Array, tolerance: float) -> Iterator[Piece]:
    """Pieces that cover the times in order, and change the evolution by less than ``tolerance``."""
    if len(times) == 1:
        return
    if system.is_constant:
        yield Piece(times, len(times) - 1, tolerance, [system.at(0.0)], np.empty(0))
        return
    span, spans = times[-1] - times[0], _smooth_spans(system, times, tolerance)
    for count, (start, end, sketches, allowed) in enumerate(spans, 1):
        limits.TIME_PIECES.check("The time dependence", count)
        inside = times[np.searchsorted(times, start, "right") : np.searchsorted(times, end)]
        grid = np.concatenate([[start], inside, [end]])
        outputs = len(inside) + (end in times)
        chosen, weights = _spanning_nodes(sketches, allowed)
        samples = [system.at(time) for time in _nodes(start, end)[chosen].tolist()]
        yield Piece(grid, outputs, tolerance * max((end - start) / span, 1e-4), samples, weights)


def _smooth_spans(
    system: Lindbladian, times: Array, tolerance: float
) -> Iterator[tuple[float, float, Array, float]]:
    """Bisect until polynomials fit. Each span comes with its nodes' sketches and allowed error."""
    span = times[-1] - times[0]
    sketch = _sketcher(system, span)
    probes = np.union1d(times, np.linspace(times[0], times[-1], PROBES))
    probed, pending = sketch(probes), [(times[0], times[-1])]
    while pending:
        start, end = pending.pop()
        middle, radius = (start + end) / 2, (end - start) / 2
        # The edges are checked from just inside, so that a switch right on one costs nothing.
        extra = [np.nextafter(start, end), middle, np.nextafter(end, start)]
        inside = slice(np.searchsorted(probes, start, "right"), np.searchsorted(probes, end))
        at_nodes, at_extra = np.split(sketch(np.append(_nodes(start, end), extra)), [len(NODES)])
        places = (np.append(extra, probes[inside]) - middle) / radius
        fitted = np.vander(places, DEGREE + 1, increasing=True) @ _interpolate(at_nodes)
        error = np.abs(fitted - np.vstack([at_extra, probed[inside]])).max()
        # A switch is never fitted, but stops mattering once its piece is short enough.
        allowed = max(tolerance / min(span, 100 * radius), ROUND_OFF * np.abs(at_nodes).max())
        if error <= allowed or radius < 64 * np.spacing(abs(middle)):
            yield start, end, at_nodes, allowed
        else:
            pending += [(middle, end), (start, middle)]


def _nodes(start: float, end: float) -> Array:
    return (start + end) / 2 + (end - start) / 2 * NODES


def _interpolate(values: Array) -> Array:
    return scipy.linalg.lu_solve(VANDERMONDE, values, check_finite=False)


def _spanning_nodes(sketches: Array, allowed: float) -> tuple[Array, Array]:
    """The few nodes of which all are blends, two for one drive, and the blend's polynomials."""
    changes = (sketches - sketches[0]).T
    triangle, order = scipy.linalg.qr(changes, mode="r", pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(np.diag(triangle)) > allowed)
    shares = np.empty((len(NODES), rank))
    shares[order] = np.linalg.solve(triangle[:rank, :rank], triangle[:rank]).T
    return np.append(0, order[:rank]), _interpolate(shares).T


def _sketcher(system: Lindbladian, span: float) -> Callable[[Array], Array]:
    """From times to rows of random matrix elements, in units of a rate.

    A linear relation between the rows is, with probability 1, one between the master equations.
    """
    bras, kets = gaussian((2, system.dim, len(NODES)), np.random.default_rng(0)) / np.sqrt(2)

    def elements(matrix: Matrix) -> Array:
        return (bras * (matrix @ kets)).sum(axis=0)

    def follower(name: str, function: Function) -> Callable[[Array], Array]:
        if isinstance(function, Modulated):
            fixed = np.array(list(map(elements, function.matrices)))
            return lambda times: function.coefficients(times) @ fixed
        return lambda times: np.array(
            [
                elements(as_matrix(function(t), f"{name}(t={t:g})", system.dim))
                for t in times.tolist()
            ]
        )

    followers = {name: follower(name, function) for name, function in system.functions.items()}

    def sketch(times: Array) -> Array:
        columns: list[Array] = []
        for name, follow in followers.items():
            values = follow(times)
            if not (finite := np.isfinite(values).all(axis=1)).all():
                system.at(times[finite.argmin()])  # It explains what is wrong.
            is_jump = name != "hamiltonian"
            columns += [values / np.sqrt(span), np.abs(values) ** 2] if is_jump else [values]
        return np.hstack(columns).view(float)

    return sketch
