"""Small facts about matrices, isometries and subspaces."""

import numpy as np

from qcircsim.support.arguments import Array


def dagger(matrices: Array) -> Array:
    """The conjugate transpose over the last two axes."""
    return matrices.conj().swapaxes(-1, -2)


def hermitian_part(matrix: Array) -> Array:
    return (matrix + dagger(matrix)) / 2


def bit_count(levels: int) -> int:
    """The number of bits that tell ``levels`` values apart."""
    return (levels - 1).bit_length()


def padded(array: Array, shape: tuple[int, ...]) -> Array:
    """``array`` extended with zeros to ``shape``."""
    return np.pad(array, [(0, new - old) for new, old in zip(shape, array.shape, strict=True)])


def orthonormalize(columns: Array) -> Array:
    """Gram-Schmidt on the columns, in order, so that earlier ones change least."""
    basis, triangle = np.linalg.qr(columns)
    diagonal = np.diagonal(triangle)
    return basis * np.where(diagonal == 0, 1, np.sign(diagonal))


def nearest_isometry(matrix: Array) -> Array:
    """The polar factor of ``matrix``."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def nearest_kraus(operators: Array) -> Array:
    """K (sum K^dagger K)^(-1/2): the nearest operators that are complete."""
    return nearest_isometry(operators.reshape(-1, operators.shape[-1])).reshape(operators.shape)


def complete_unitary(isometry: Array) -> Array:
    """A unitary whose first columns are ``isometry``."""
    basis, _ = np.linalg.qr(isometry, mode="complete")
    return np.hstack([isometry, basis[:, isometry.shape[1] :]])


def gaussian(shape: tuple[int, ...], rng: np.random.Generator, *, real: bool = False) -> Array:
    """An array of independent normal entries."""
    entries = rng.standard_normal(shape)
    return entries if real else entries + 1j * rng.standard_normal(shape)


def psd_factor(matrix: Array, *, cutoff: float = 4e-15) -> Array:
    """``F`` with ``F F^dagger = matrix``: orthogonal columns, the heaviest first.

    Eigenvalues below ``cutoff`` times the largest are round-off, and get no column.
    """
    values, vectors = np.linalg.eigh(matrix)
    kept = values > cutoff * values[-1]
    return (vectors[:, kept] * np.sqrt(values[kept]))[:, ::-1]


def column_span(columns: Array, *, tolerance: float = 1e-10) -> Array:
    """An orthonormal basis of the directions in which ``columns`` exceed ``tolerance``."""
    basis, weights, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, weights > tolerance]


def reachable_subspace(operators: Array, start: Array, *, tolerance: float = 1e-9) -> Array:
    """An orthonormal basis of the smallest invariant subspace that holds ``start``'s columns.

    Those must be orthogonal, as `psd_factor` gives them.
    """
    basis = frontier = start / np.linalg.norm(start, axis=0)
    while frontier.size and basis.shape[1] < len(basis):
        images = np.hstack(list(operators @ frontier))
        for _ in range(2):
            images = images - basis @ (dagger(basis) @ images)
        frontier = column_span(images, tolerance=tolerance)
        basis = np.hstack([basis, frontier])
    return basis


def rank_one_factors(operators: Array, *, tolerance: float = 1e-11) -> tuple[Array, Array] | None:
    """Write each operator as ``outer(ket, bra)`` with a unit ket, or return None if one is not.

    The kets and the bras are returned as rows. A zero operator has a zero bra.
    """
    column_norms = np.linalg.norm(operators, axis=1)
    kets = operators[np.arange(len(operators)), :, column_norms.argmax(axis=1)]
    kets[column_norms.max(axis=1) == 0, 0] = 1
    kets /= np.linalg.norm(kets, axis=1, keepdims=True)
    bras = (kets.conj()[:, None, :] @ operators)[:, 0]
    for operator, ket, bra in zip(operators, kets, bras, strict=True):
        if np.linalg.norm(operator - np.outer(ket, bra)) > tolerance * np.linalg.norm(bra):
            return None
    return kets, bras
