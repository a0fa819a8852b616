"""Linear maps of density matrices, as matrices that act on their rows laid end to end.

A Hermitian matrix is determined by the real matrix Re + Im, whose symmetric and antisymmetric
halves are its two parts. In those coordinates a master equation is real, and four times cheaper.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import scipy.sparse

from qcircsim.dynamics.operators import Matrix, nonzeros
from qcircsim.support import limits
from qcircsim.support.arguments import Array

# The pair (A, B) stands for rho -> A rho B^dagger.
Sandwich: TypeAlias = tuple[Matrix, Matrix]

# Up to this size, building a sparse matrix takes longer than solving the equation.
TINY_LEVELS = 4


@dataclass(frozen=True, eq=False)
class Operators:
    """A system's operators at one time."""

    hamiltonian: Matrix
    jumps: tuple[Matrix, ...]

    @cached_property
    def drift(self) -> Matrix:
        """K = -iH - sum L^dagger L / 2, which generates the evolution between jumps."""
        return sum((jump.conj().T @ jump * -0.5 for jump in self.jumps), -1j * self.hamiltonian)

    @property
    def sandwiches(self) -> list[Sandwich]:
        """The terms of the Lindblad equation: K rho + rho K^dagger + sum L rho L^dagger."""
        return [*two_sided(self.drift), *((jump, jump) for jump in self.jumps)]


def two_sided(matrix: Matrix) -> list[Sandwich]:
    """The terms of rho -> A rho + rho A^dagger."""
    size = matrix.shape[0]
    identity = scipy.sparse.eye_array(size) if scipy.sparse.issparse(matrix) else np.eye(size)
    return [(matrix, identity), (identity, matrix)]


def entry_count(terms: Sequence[Sandwich]) -> int:
    return sum(nonzeros(left) * nonzeros(right) for left, right in terms)


def superoperator(terms: Sequence[Sandwich]) -> Matrix:
    """The complex matrix of a sum of sandwiches."""
    return _assemble(*_kronecker_sum(terms), terms[0][0].shape[0])


def real_superoperator(terms: Sequence[Sandwich]) -> Matrix:
    """The matrix, in real coordinates, of a sum that keeps Hermitian matrices Hermitian."""
    size = terms[0][0].shape[0]
    if size <= TINY_LEVELS:
        lefts, rights = np.array(terms, complex).swapaxes(0, 1)
        tensor = np.einsum("tij,tkm->ikjm", lefts, rights.conj())
        return (tensor.real + tensor.imag.swapaxes(2, 3)).reshape(size**2, size**2)
    # Large energies cancel in the complex sum, before they can swamp the small rates.
    places, values = _kronecker_sum(terms)
    row, column = np.divmod(places % size**2, size)
    transposed = places + (column - row) * (size - 1)
    return _assemble(np.column_stack([places, transposed]).ravel(), values.view(float), size)


def to_real(state: Array) -> Array:
    return (state.real + state.imag).ravel()


def from_real(vectors: Array, out: Array) -> Array:
    """Fill ``out`` with the density matrices of real coordinates, less any drift of the trace."""
    matrices = vectors.reshape(out.shape)
    np.add(matrices, matrices.mT, out=out.real)
    np.subtract(matrices, matrices.mT, out=out.imag)
    parts = out.view(float)
    parts *= 0.5 / matrices.trace(axis1=-2, axis2=-1)[..., None, None]
    return out


def _kronecker_sum(terms: Sequence[Sandwich]) -> tuple[Array, Array]:
    """The sorted flat indices and the values of sum kron(A, conj B). SciPy's is far slower."""
    size = terms[0][0].shape[0]
    limits.SUPEROPERATOR.check("The master equation", max(entry_count(terms), size**2))
    places, values = [], []
    for term in terms:
        (i, j, left), (k, m, right) = map(_entries, term)
        places.append(np.add.outer((i * size**2 + j) * size, k * size**2 + m).ravel())
        values.append(np.multiply.outer(left, right.conj()).ravel())
    joined = np.concatenate(places)
    order = joined.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(joined[order], prepend=-1))
    sums = np.add.reduceat(np.concatenate(values, dtype=complex)[order], starts)
    return joined[order[starts]], sums


def _entries(matrix: Matrix) -> tuple[Array, Array, Array]:
    if scipy.sparse.issparse(matrix):
        rows, columns, values = scipy.sparse.find(matrix)
        return rows.astype(np.int64), columns.astype(np.int64), values
    rows, columns = matrix.nonzero()
    return rows, columns, matrix[rows, columns]


def _assemble(places: Array, values: Array, size: int) -> Matrix:
    """``places`` must be in the order of the rows."""
    kept = values.nonzero()
    rows, columns = np.divmod(places[kept], size**2)
    starts = np.searchsorted(rows, np.arange(size**2 + 1))
    return scipy.sparse.csr_array((values[kept], columns, starts), (size**2, size**2))
