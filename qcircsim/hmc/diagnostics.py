"""Whether chains have mixed: rank-normalized split R-hat, and effective sample sizes.

Arrays are indexed ``[chain, draw, coordinate]``. The definitions are those of ArviZ and Stan.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.special
import scipy.stats
from numpy.typing import ArrayLike

from qcircsim.models import checks
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

MIN_DRAWS = 8
CHUNK_ENTRIES = 2**21


class Diagnostics(NamedTuple):
    """For each coordinate: R-hat, the effective sizes of bulk and tails, and the mean's error."""

    r_hat: Array
    ess: Array
    tail_ess: Array
    standard_error: Array


def diagnose(draws: Array) -> Diagnostics:
    """They are NaN where the draws are too few, or never change."""
    _, length, dim = draws.shape
    if length < MIN_DRAWS:
        return Diagnostics(*np.full((4, dim), np.nan))
    chunks = np.array_split(draws, min(draws.size // CHUNK_ENTRIES + 1, dim), axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Diagnostics(*np.hstack([_diagnose(_split(chunk)) for chunk in chunks]))


def effective_sample_size(values: ArrayLike) -> Array:
    """How many independent draws estimate each coordinate's mean as well as ``values`` do.

    They have shape ``(chains, draws, dim)``. Give it any function of the draws, such as squares.
    """
    array = checks.numeric_array(values, "values", real=True)
    if array.ndim != 3 or array.shape[1] < MIN_DRAWS:
        raise InputError(
            f"values must have shape (chains, draws, dim), with at least {MIN_DRAWS} draws, but "
            f"has shape {array.shape}."
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        return _ess(_split(array))


def r_hat_limits(chains: int, sizes: Array) -> Array:
    """What chance gives the worst coordinate of chains that mix, kept within 1.01 and 1.05.

    A fixed 1.01 would condemn most short runs in many dimensions. ``sizes`` are effective ones.
    """
    degrees = 2 * chains - 1
    luck = scipy.stats.chi2.isf(0.01 / len(sizes), degrees) / degrees
    return np.clip(np.sqrt(1 + (luck - 1) * 2 * chains / sizes), 1.01, 1.05)


def _split(draws: Array) -> Array:
    """The halves of the chains, indexed ``[coordinate, half, draw]``."""
    half = draws.shape[1] // 2
    return np.ascontiguousarray(
        np.concatenate([draws[:, :half], draws[:, -half:]]).transpose(2, 0, 1)
    )


def _diagnose(halves: Array) -> Array:
    low, median, high = np.quantile(halves, [0.05, 0.5, 0.95], axis=(1, 2), keepdims=True)
    scores, folded = _normal_scores(halves), _normal_scores(np.abs(halves - median))
    r_hat = np.maximum(_r_hat(scores), _r_hat(folded))
    tail = np.minimum(_ess(1.0 * (halves <= low)), _ess(1.0 * (halves <= high)))
    error = halves.std(axis=(1, 2), ddof=1) / np.sqrt(_ess(halves))
    return np.array([r_hat, _ess(scores), tail, error])


def _normal_scores(halves: Array) -> Array:
    ranks = scipy.stats.rankdata(halves.reshape(len(halves), -1), axis=1)
    return scipy.special.ndtri((ranks - 3 / 8) / (ranks.shape[1] + 1 / 4)).reshape(halves.shape)


def _variances(halves: Array) -> tuple[Array, Array]:
    """The variance within halves, and the estimate that also counts the spread between them."""
    length, within = halves.shape[2], halves.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (length - 1) / length + halves.mean(axis=2).var(axis=1, ddof=1)


def _r_hat(halves: Array) -> Array:
    within, total = _variances(halves)
    return np.sqrt(total / within)


def _ess(halves: Array) -> Array:
    """The autocorrelations are summed in pairs, for as long as those stay positive and fall."""
    length, count = halves.shape[2], halves[0].size
    padded = scipy.fft.next_fast_len(2 * length, real=True)
    spectrum = scipy.fft.rfft(halves - halves.mean(axis=2, keepdims=True), padded)
    covariances = scipy.fft.irfft((np.abs(spectrum) ** 2).mean(axis=1), padded)[:, :length] / length
    within, total = _variances(halves)
    correlations = 1 - (within[:, None] - covariances) / total[:, None]
    correlations[:, 0] = 1
    evens = correlations[:, : length - 1 : 2]
    pairs = np.minimum.accumulate(np.maximum(evens + correlations[:, 1::2], 0), axis=1)
    # The even lag of the first pair left out steadies the estimate for antithetic chains.
    last = np.take_along_axis(evens, pairs.argmin(axis=1)[:, None], axis=1)[:, 0]
    time = 2 * pairs.sum(axis=1) - 1 + np.maximum(last, 0)
    return count / np.maximum(time, 1 / np.log10(count))
