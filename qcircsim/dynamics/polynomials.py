"""Matrices that are polynomials of time."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy.sparse

from qcircsim.dynamics.operators import DENSE_LEVELS, Matrix, dense, nonzeros, norm_bound
from qcircsim.support.arguments import Array


@dataclass(frozen=True, eq=False)
class MatrixPolynomial:
    """A(t) = sum_r c_r(s) B_r, where s = (t - center) / radius runs from -1 to 1.

    Attributes:
        blocks: The matrix [B_0 B_1 ...].
        coefficients: Those of c_r in row r, lowest power first. c_0 is 1, and no c_r exceeds it.
    """

    blocks: Matrix
    coefficients: Array = field(default_factory=lambda: np.ones((1, 1)))
    center: float = 0.0
    radius: float = 1.0

    @property
    def size(self) -> int:
        return self.blocks.shape[1] // len(self.coefficients)

    @property
    def is_constant(self) -> bool:
        return len(self.coefficients) == 1

    @cached_property
    def entries(self) -> int:
        return nonzeros(self.blocks)

    @cached_property
    def norm(self) -> float:
        """A bound on the eigenvalues."""
        return norm_bound(self.blocks)

    def at(self, time: float) -> Matrix:
        """A(time), as a dense or a sparse matrix."""
        if self.is_constant:
            return self.blocks
        if self._dense_blocks is not None:
            return self._weights(time) @ self._dense_blocks
        identity = scipy.sparse.eye_array(self.size)
        return self.blocks @ scipy.sparse.kron(self._weights(time)[:, None], identity, format="csr")

    def apply(self, time: float, vector: Array) -> Array:
        """A(time) times a vector."""
        return self.blocks @ np.outer(self._weights(time), vector).ravel()

    def on_pairs(self) -> "MatrixPolynomial":
        """The real matrix that acts alike on a complex vector's ``view(float)``."""
        old, (rows, columns) = scipy.sparse.csr_array(self.blocks), self.blocks.shape
        real, imag = old.data.real, old.data.imag
        cells = np.stack([real, -imag, imag, real], axis=1).reshape(-1, 2, 2)
        new = scipy.sparse.bsr_array(
            (cells, old.indices, old.indptr), (2 * rows, 2 * columns)
        ).tocsr()
        new.eliminate_zeros()
        return replace(self, blocks=new)

    def _weights(self, time: float) -> Array:
        powers = np.arange(self.coefficients.shape[1])
        return self.coefficients @ ((time - self.center) / self.radius) ** powers

    @cached_property
    def _dense_blocks(self) -> Array | None:
        if self.size > DENSE_LEVELS and 4 * self.entries < self.size**2:
            return None
        return dense(self.blocks).reshape(-1, len(self.coefficients), self.size)
