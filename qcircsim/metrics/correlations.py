"""Correlations in time of the stationary output, with a number for each symbol."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from qcircsim.exact.evolution import branch, unit_effect, weights
from qcircsim.linalg.matrices import dagger
from qcircsim.models.checks import numeric_array
from qcircsim.models.model import Model, check_model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import ConvergenceError, InputError

MAX_LAGS = 2**19
SETTLED = 1e-12


def autocorrelation(model: Model, lags: int, *, values: ArrayLike | None = None) -> Array:
    """Entry k is the correlation coefficient of X_t and X_(t+k), for k from 0 to ``lags``.

    ``values`` gives each symbol's number, in the order of the alphabet. By default it is the label.
    """
    limits.TENSOR.check("The autocorrelation", integer("lags", lags, minimum=0))
    series = _Covariances(model, values)
    if series.variance == 0:
        raise InputError("values must vary for a correlation, but the output is constant.")
    return np.array([1, *(each / series.variance for each, _ in islice(series, lags))])


def power_spectrum(
    model: Model, frequencies: ArrayLike, *, values: ArrayLike | None = None
) -> Array:
    """S(f) = sum_k C_k e^(-2 pi i f k) for the autocovariance C, at f cycles per step.

    This is the continuous part. The sharp lines of the mean and of any exact period are left out.
    """
    cycles = numeric_array(np.atleast_1d(frequencies), "frequencies", real=True)
    series = _Covariances(model, values)
    covariances, period = series.until_periodic()
    lines = np.resize(covariances[: -period - 1 : -1], len(covariances))[::-1]
    decaying = covariances - lines
    return np.maximum(2 * polyval(np.exp(2j * np.pi * cycles), decaying).real - decaying[0], 0)


class _Covariances:
    def __init__(self, model: Model, values: ArrayLike | None) -> None:
        check_model(model)
        self._tensor, numbers = model.tensor, _numbers(model, values)
        images = branch(self._tensor, model.stationary[None])[0]
        chances = weights(self._tensor, images)
        centred = numbers - chances @ numbers
        self.variance = float(chances @ centred**2) if np.ptp(numbers[chances > 1e-15]) else 0.0
        self._first = np.tensordot(centred, images, 1)
        self._last = np.tensordot(
            centred, branch(dagger(self._tensor), unit_effect(model)[None])[0], 1
        )

    def __iter__(self) -> Iterator[tuple[float, Array]]:
        """From lag 1 on, the covariance and the memory that decides all later ones."""
        state = self._first
        while True:
            yield np.vdot(self._last, state).real, state
            state = branch(self._tensor, state[None])[0].sum(axis=0)

    def until_periodic(self) -> tuple[Array, int]:
        """The covariances from lag 0 until they repeat, and their period (Brent's method)."""
        covariances, mark, marked = [self.variance], np.array(np.inf), 0
        close = SETTLED * max(np.abs(self._first).max(), 1e-3 * np.sqrt(self.variance))
        for lag, (covariance, state) in enumerate(islice(self, MAX_LAGS), 1):
            covariances.append(covariance)
            if np.abs(state - mark).max() <= close:
                return np.array(covariances), lag - marked
            if lag >= 2 * marked:
                mark, marked = state, lag
        raise ConvergenceError(f"The correlations neither decay nor repeat in {MAX_LAGS:,} steps.")


def _numbers(model: Model, values: ArrayLike | None) -> Array:
    if values is None and any(isinstance(label, str) for label in model.alphabet):
        raise InputError("values is required, because the model's labels are not all numbers.")
    numbers = numeric_array(
        np.array(model.alphabet) if values is None else values, "values", real=True
    )
    if numbers.shape != (len(model.alphabet),):
        raise InputError(
            f"values must hold {len(model.alphabet)} numbers, but has shape {numbers.shape}."
        )
    return numbers
