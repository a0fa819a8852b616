"""One eigenpair of a linear map that is given as a function.

This is Arnoldi's method with Krylov-Schur restarts. ARPACK does not serve, because it refills an
exhausted Krylov space at random. Here the space never leaves the orbit of the start, so that a
degenerate eigenvalue yields the start's own component, which is what long-run averages need.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError

MAX_RESTARTS = 400
BASIS_ENTRIES = 2**25


def leading_eigenpair(
    apply: Callable[[Array], Array],
    start: Array,
    score: Callable[[Array], Array],
    *,
    tolerance: float = 1e-14,
) -> tuple[complex, Array]:
    """The eigenvalue with the highest ``score``, and a unit eigenvector shaped like ``start``.

    ``start`` must be complex if the map is.
    """
    size = min(start.size, int(np.clip(BASIS_ENTRIES // start.size, 24, 90)))
    basis = np.empty((size + 1, start.size), start.dtype)
    projected = np.zeros((size + 1, size), start.dtype)
    basis[0] = start.ravel() / np.linalg.norm(start)
    kept = 0
    for _ in range(MAX_RESTARTS):
        for count in range(kept + 1, size + 1):
            image = apply(basis[count - 1].reshape(start.shape)).ravel()
            for _ in range(2):
                overlaps = (basis[:count] @ image.conj()).conj()
                image = image - overlaps @ basis[:count]
                projected[:count, count - 1] += overlaps
            remainder = float(np.linalg.norm(image))
            if count <= 16 or count % 15 == 0 or count == size or remainder < 1e-6:
                values, vectors = np.linalg.eig(projected[:count, :count])
                best = np.argmax(score(values))
                residual = remainder * abs(vectors[-1, best])
                if residual <= tolerance * abs(values[best]) or count == start.size:
                    vector = vectors[:, best]
                    if not vector.imag.any():
                        vector = vector.real
                    return complex(values[best]), (vector @ basis[:count]).reshape(start.shape)
            projected[count, count - 1] = remainder
            basis[count] = image / remainder
        kept = _restart(basis, projected, score)
    raise ConvergenceError(
        f"The eigensolver did not converge: its residual is still {residual:.1e}. "
        "The process probably mixes too slowly."
    )


def _restart(basis: Array, projected: Array, score: Callable[[Array], Array]) -> int:
    """Shrink the decomposition, in place, to about its best third. Return its new size."""
    size = projected.shape[1]
    scores = np.sort(score(np.linalg.eigvals(projected[:size])))[::-1]
    # Cut at a wide gap, where rounding cannot move an eigenvalue from one side to the other.
    cut = size // 4 + np.argmax(-np.diff(scores[size // 4 : size // 2]))
    threshold = scores[cut : cut + 2].mean()
    triangle, rotation, kept = scipy.linalg.schur(
        projected[:size], sort=lambda real, imag=0: score(real + 1j * imag) > threshold
    )
    coupling = projected[size] @ rotation[:, :kept]
    basis[:kept] = rotation[:, :kept].T @ basis[:size]
    basis[kept] = basis[size]
    projected[:] = 0
    projected[:kept, :kept] = triangle[:kept, :kept]
    projected[kept, :kept] = coupling
    return kept
