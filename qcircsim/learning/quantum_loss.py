"""The loss of a quantum model on data, and its gradient (Eq. 33 to 39).

A gradient here is d/dRe + i d/dIm, which is twice the paper's derivative by the conjugate.
"""

from functools import cache

import numpy as np

from qcircsim.learning.learner import Evidence
from qcircsim.linalg.matrices import dagger
from qcircsim.support.arguments import Array


def loss_and_gradient(
    kraus: Array, factor: Array, lesson: Evidence, strength: float
) -> tuple[float, Array, Array]:
    """Nats per symbol, and the gradients by the operators and by the start F (rho ~ F F^dagger).

    The prior adds ``strength`` times the sum of f_x ln det E_x, for the symbols' frequencies f. It
    keeps each symbol possible in every state, and is largest for the memoryless model.
    """
    norm = np.linalg.norm(factor)
    unit = factor / norm
    score = _by_amplitudes if kraus.shape[1] == 1 else _by_density
    value, by_kraus, by_start = score(kraus, unit, lesson)

    stacks = kraus.reshape(len(kraus), -1, kraus.shape[-1])
    prior, by_stacks = _log_determinants(stacks, strength * lesson.frequencies)
    value, by_kraus = value + prior, by_kraus + by_stacks.reshape(kraus.shape)
    if unit.shape[1] == len(unit):
        prior, by_rows = _log_determinants(
            dagger(unit)[None], np.array([min(strength, 1) / len(unit)])
        )
        value, by_start = value + prior, by_start + dagger(by_rows[0])
    by_start = (by_start - unit * np.vdot(unit, by_start).real) / norm
    return -value / lesson.size, -by_kraus / lesson.size, -by_start / lesson.size


def _log_determinants(stacks: Array, weights: Array) -> tuple[float, Array]:
    """The weighted sum of ln det(A^dagger A), and its gradient."""
    grams = dagger(stacks) @ stacks + 1e-14 * np.eye(stacks.shape[-1])
    return weights @ np.linalg.slogdet(grams)[1], 2 * weights[
        :, None, None
    ] * stacks @ np.linalg.inv(grams)


def _by_amplitudes(kraus: Array, factor: Array, lesson: Evidence) -> tuple[float, Array, Array]:
    """With one operator per symbol, each column of the start stays a vector."""
    size, real, imag = len(factor), kraus[:, 0].real, kraus[:, 0].imag
    start = np.hstack([factor.T.real, factor.T.imag])
    value, by_matrices, by_start = lesson.score(
        np.block([[real, -imag], [imag, real]]), start, None
    )
    parts = by_matrices.reshape(-1, 2, size, 2, size)
    by_kraus = parts[:, 0, :, 0] + parts[:, 1, :, 1] + 1j * (parts[:, 1, :, 0] - parts[:, 0, :, 1])
    return value, by_kraus[:, None], (by_start[:, :size] + 1j * by_start[:, size:]).T


def _by_density(kraus: Array, factor: Array, lesson: Evidence) -> tuple[float, Array, Array]:
    """With several, each symbol is a real D^2 x D^2 matrix on Re(rho) + Im(rho)."""
    symbols, size = len(kraus), len(factor)
    flat = kraus.reshape(symbols, -1, size**2)
    maps = _reshuffled(flat.swapaxes(1, 2) @ flat.conj())
    mirror = _mirror(size)
    state = factor @ dagger(factor)
    value, by_matrices, by_start = lesson.score(
        maps.real + maps.imag[:, :, mirror],
        (state.real + state.imag).reshape(1, -1),
        np.eye(size).ravel(),
    )
    by_choi = _reshuffled(by_matrices + 1j * by_matrices[:, :, mirror])
    by_kraus = flat @ (by_choi + dagger(by_choi)).swapaxes(1, 2)
    by_state = (1 + 1j) * by_start.reshape(size, size)
    return value, by_kraus.reshape(kraus.shape), (by_state + dagger(by_state)) @ factor


def _reshuffled(matrices: Array) -> Array:
    """Between the index orders (ac, bd) and (ab, cd)."""
    size = round(matrices.shape[-1] ** 0.5)
    return matrices.reshape(-1, size, size, size, size).swapaxes(2, 3).reshape(matrices.shape)


@cache
def _mirror(size: int) -> Array:
    return np.arange(size**2).reshape(size, size).T.ravel()
