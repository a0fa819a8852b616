"""The change of basis that makes a tensor an isometry: K W = W A, with W^dagger W = G."""

import numpy as np

from qcircsim.linalg.matrices import dagger, orthonormalize, psd_factor
from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError

TARGET_RESIDUAL = 2e-12
ACCEPTED_RESIDUAL = 1e-9
MAX_SWEEPS = 3000


def isometric_gauge(
    operators: Array, gram: Array, target: float = TARGET_RESIDUAL
) -> tuple[Array, Array]:
    """Kraus operators ``K`` and the gauge ``W``, given ``G = sum A^dagger G A``.

    ``W`` has one row for each direction of ``G``'s support. Forming ``G`` squares the weights of
    those directions, so that any below 1e-8 are lost, with that error in the probabilities. Sweeps
    of the square-root form of the fixed-point equation bring them back.
    """
    gauge = dagger(psd_factor(gram))
    scale = np.sqrt(gram.diagonal().real.max())
    best = (np.inf, operators, gauge)
    for _ in range(MAX_SWEEPS):
        images = gauge @ operators
        stacked = images.reshape(-1, images.shape[-1])
        kraus = _isometry(operators, gauge, images)
        residual = np.abs(kraus @ gauge - images).max() / scale
        if residual < best[0]:
            best = (residual, kraus, gauge)
        if residual < target * max(1, len(gram) / 256):  # Round-off grows with the size.
            break
        _, weights, rows = np.linalg.svd(stacked, full_matrices=False)
        gauge = (weights[:, None] * rows)[weights > 0.25 * target * scale]
    if best[0] > ACCEPTED_RESIDUAL:
        raise ConvergenceError(
            f"No change of basis makes the tensor an isometry: the error is still {best[0]:.1e}."
        )
    return best[1:]


def _isometry(operators: Array, gauge: Array, images: Array) -> Array:
    """W A W^+, made an exact isometry at the cost of W's weakest directions, which come last.

    An operator with few non-zero rows stays within their span, so that round-off adds no rank.
    """
    size = len(gauge)
    blocks = images @ orthonormalize(dagger(gauge))
    spans = [
        orthonormalize(gauge[:, rows]) if rows.sum() <= size / 2 else np.eye(size)
        for rows in np.count_nonzero(operators, axis=2) > 0
    ]
    stack = np.vstack([dagger(span) @ block for span, block in zip(spans, blocks, strict=True)])
    parts = np.split(
        orthonormalize(stack), np.cumsum([span.shape[1] for span in spans[:-1]], dtype=int)
    )
    return np.array([span @ part for span, part in zip(spans, parts, strict=True)])
