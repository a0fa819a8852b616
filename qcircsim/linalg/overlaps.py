"""G = sum A^dagger G A with a unit diagonal, for matrices A with one entry in each column."""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lgmres, spsolve

from qcircsim.linalg.matrices import hermitian_part
from qcircsim.support.arguments import Array

# Beyond this many mutually reachable pairs of states, a sparse factorization fills in.
DIRECT_SOLVE_PAIRS = 1000


class Overlaps:
    """The limit of Eq. 12 from the all-ones matrix, as one sparse linear system.

    The unknowns are 1 - G[a, b]. A pair's value is its squared Hellinger distance over one symbol,
    plus the values of the pairs that it moves to. Real amplitudes need only the pairs a < b.
    """

    def __init__(self, amplitudes: Array) -> None:
        self._size, real = amplitudes.shape[-1], np.isrealobj(amplitudes)
        listed = ~np.tri(self._size, dtype=bool) if real else ~np.eye(self._size, dtype=bool)
        self._pairs = first, second = np.nonzero(listed)
        count = len(first)
        pair = np.full(listed.shape, -1)
        pair[second, first] = pair[first, second] = np.arange(count)
        self._distances = np.zeros(count, amplitudes.dtype)
        self._moves = scipy.sparse.csr_array((count, count))
        for entries, successor in zip(
            amplitudes.sum(axis=1), abs(amplitudes).argmax(axis=1), strict=True
        ):
            weight = entries[first].conj() * entries[second]
            self._distances += abs(entries[first] - entries[second]) ** 2 / 2 - (
                weight - weight.real
            )
            target = pair[successor[first], successor[second]]
            (source,) = np.nonzero((weight != 0) & (target >= 0))
            moves = weight[source], (source, target[source])
            self._moves += scipy.sparse.csr_array(moves, (count, count))

    def gram(self) -> Array:
        gaps = self._spread(_smallest_solution(self._moves, self._distances))
        return hermitian_part(1 - gaps)

    def sensitivities(self, slopes: Array) -> Array:
        """The change of sum(slopes G) for a unit added to each equation. A must be complex."""
        return self._spread(_smallest_solution(self._moves.T.tocsr(), slopes[self._pairs]))

    def _spread(self, values: Array) -> Array:
        matrix = np.zeros((self._size, self._size), values.dtype)
        matrix[self._pairs[::-1]] = matrix[self._pairs] = values
        return matrix


def _smallest_solution(moves: scipy.sparse.csr_array, source: Array) -> Array:
    """The least ``h`` with ``h = source + moves @ h``."""
    if len(source) == 0:
        return source
    # Equivalent states that never meet make the system singular. A leak at round-off picks h = 0.
    system = scipy.sparse.eye_array(len(source), format="csr") * (1 + 2e-15) - moves
    _, component = connected_components(abs(moves), connection="strong")
    if np.bincount(component).max() > DIRECT_SOLVE_PAIRS:
        solution, _ = lgmres(system, source, rtol=1e-15, maxiter=20)
        if np.abs(system @ solution - source).max() < 1e-14:
            return solution
    return spsolve(system, source, permc_spec="COLAMD")
