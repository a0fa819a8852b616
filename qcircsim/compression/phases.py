"""Phases on an HMM's transitions that make its exact quantum memory smaller."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import scipy.optimize
from scipy.special import entr

from qcircsim.linalg.matrices import dagger
from qcircsim.linalg.overlaps import Overlaps
from qcircsim.models.hmm import HMM
from qcircsim.models.model import check_model
from qcircsim.models.quantization import gram_matrix, quantize
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, choice, generator, integer
from qcircsim.support.progress import progress

# From ascending eigenvalues to a value and its slopes.
Spectral: TypeAlias = Callable[[Array], tuple[float, Array]]

# Eigenvalues that add up to less than this may be made to vanish.
NEARLY_SINGULAR = 1e-9
SMALLEST_GAIN = 1e-9


def best_phases(
    hmm: HMM, *, objective: str = "entropy", restarts: int = 16, seed: Seed = 0
) -> Array:
    """Phases for `quantize` that lower the memory's "entropy" or its "dimension".

    They are the best of ``restarts`` local searches, and all zero unless that is an improvement.
    """
    check_model(hmm, "hmm", HMM)
    choice("objective", objective, ("entropy", "dimension"))
    limits.PHASE_SEARCH.check("The search for phases", hmm.memory_dim)
    restarts, rng = integer("restarts", restarts), generator(seed)
    edges = np.count_nonzero(hmm.transitions)
    starts = [rng.uniform(-np.pi, np.pi, edges) * rng.choice([0.3, 1]) for _ in range(restarts)]
    with progress("Searching for phases") as report:
        search = _lowest_entropy if objective == "entropy" else _lowest_dimension
        return _as_tensor(hmm, search(hmm, starts, report))


def _lowest_entropy(hmm: HMM, starts: list[Array], report: Callable[[], None]) -> Array:
    def entropy(values: Array) -> tuple[float, Array]:
        values = np.maximum(values, 1e-18)
        return entr(values).sum(), -1 - np.log(values)

    loss = partial(_loss, hmm, hmm.stationary, entropy)
    best = 0 * starts[0]
    for start in starts:
        found = _minimized(loss, start)
        best = found if loss(found)[0] < loss(best)[0] - SMALLEST_GAIN else best
        report()
    return best


def _lowest_dimension(hmm: HMM, starts: list[Array], report: Callable[[], None]) -> Array:
    """Drive one more of the Gram matrix's eigenvalues to zero, for as long as that succeeds."""
    best, size = 0 * starts[0], quantize(hmm).memory_dim
    pending = list(starts)
    while pending and size > 1:
        tail = 1.0 * (np.arange(hmm.memory_dim) <= hmm.memory_dim - size)
        loss = partial(_loss, hmm, np.ones(hmm.memory_dim), partial(_weighted, tail))
        found = _minimized(loss, pending.pop())
        if loss(found)[0] < NEARLY_SINGULAR:
            # The eigenvalues drown in round-off long before their gradient does.
            exact = scipy.optimize.least_squares(
                lambda angles, loss=loss: loss(angles)[1], found, xtol=1e-15, gtol=None, max_nfev=30
            ).x
            if (smaller := quantize(hmm, phases=_as_tensor(hmm, exact)).memory_dim) < size:
                best, size, pending = exact, smaller, [*starts, exact]
        report()
    return best


def _weighted(weights: Array, values: Array) -> tuple[float, Array]:
    return float(weights @ values), weights


def _minimized(loss: Callable[[Array], tuple[float, Array]], start: Array) -> Array:
    options = {"maxiter": 300, "ftol": 1e-13, "gtol": 1e-9}
    return scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x


def _loss(hmm: HMM, weights: Array, spectral: Spectral, angles: Array) -> tuple[float, Array]:
    """A function of the spectrum of the weighted memory states, and its gradient."""
    phases = _as_tensor(hmm, angles)
    amplitudes, scale = np.sqrt(hmm.transitions) * np.exp(1j * phases), np.sqrt(weights)
    overlaps = Overlaps(amplitudes) if hmm.is_unifilar else None
    gram = overlaps.gram() if overlaps else gram_matrix(hmm, phases=phases)
    values, vectors = np.linalg.eigh(gram * np.outer(scale, scale))
    value, slopes = spectral(values)
    by_gram = ((vectors * slopes) @ dagger(vectors)).T * np.outer(scale, scale)
    if overlaps:
        pulled = gram.T @ amplitudes.conj() @ overlaps.sensitivities(by_gram)
    else:
        pulled = amplitudes.conj() @ by_gram
    return value, -2 * (pulled * amplitudes).imag[hmm.transitions > 0]


def _as_tensor(hmm: HMM, angles: Array) -> Array:
    phases = np.zeros(hmm.transitions.shape)
    phases[hmm.transitions > 0] = angles
    return phases
