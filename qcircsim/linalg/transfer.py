"""Transfer maps X -> sum_k A_k X B_k^dagger. Their D^2 x D^2 matrices are never formed."""

from collections.abc import Callable

import numpy as np

from qcircsim.linalg.krylov import leading_eigenpair
from qcircsim.linalg.matrices import dagger, gaussian, hermitian_part
from qcircsim.support.arguments import Array

Map = Callable[[Array], Array]


def transfer_map(left: Array, right: Array | None = None) -> Map:
    """The map of two stacks of operators. With one stack, it is that stack's channel."""
    right = left if right is None else right
    # With this layout each half of the map is a single matrix product.
    rows = np.ascontiguousarray(left.transpose(1, 0, 2)).reshape(-1, left.shape[2])
    columns = np.ascontiguousarray(dagger(right)).reshape(-1, right.shape[1])
    return lambda matrix: (rows @ matrix).reshape(left.shape[1], -1) @ columns


def dominant_eigenpair(left: Array, right: Array) -> tuple[complex, Array]:
    """The transfer map's eigenvalue of the largest modulus, and an eigenvector unless that is 0."""
    apply = transfer_map(left, right)
    real = np.isrealobj(left) and np.isrealobj(right)
    noise = gaussian((left.shape[1], right.shape[1]), np.random.default_rng(0), real=real)
    start = survivor(apply, noise, sum(noise.shape))
    return (0j, 0 * noise) if start is None else leading_eigenpair(apply, start, np.abs)


def perron_pair(operators: Array) -> tuple[float, Array] | None:
    """The largest ``mu`` and a ``G >= 0`` with ``sum A^dagger G A = mu G``; None if ``mu = 0``.

    A periodic map has several eigenvalues of that modulus, so the real part picks this one.
    """
    apply, size = transfer_map(dagger(operators)), operators.shape[1]
    start = survivor(apply, np.eye(size, dtype=operators.dtype), 2 * size)
    if start is None:
        return None
    value, gram = leading_eigenpair(apply, start, np.real)
    return value.real, unit_trace(gram)


def unit_trace(eigenvector: Array) -> Array:
    """Undo the arbitrary scale and phase of an eigenvector that is a positive matrix."""
    return hermitian_part(eigenvector / np.trace(eigenvector))


def survivor(apply: Map, matrix: Array, steps: int) -> Array | None:
    """A late iterate of the map, or None if the map is nilpotent.

    An eigensolver cannot tell: round-off moves a k-fold zero eigenvalue to 1e-16^(1/k).
    """
    scale = 0.0
    for _ in range(steps):
        matrix = apply(matrix / np.linalg.norm(matrix))
        scale = max(scale, float(np.linalg.norm(matrix)))
        if np.linalg.norm(matrix) <= 1e-14 * scale:
            return None
    return matrix
