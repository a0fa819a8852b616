"""Three ways to lower a loss while the stacked Kraus operators stay an isometry."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import scipy.optimize

from qcircsim.learning.learner import Observer, Parameters
from qcircsim.linalg.matrices import dagger, hermitian_part
from qcircsim.models.normalization import kraus_form
from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError

Loss: TypeAlias = Callable[[Array, Array], tuple[float, Array, Array]]
Curve: TypeAlias = Callable[[Parameters, Array, Array, float], Parameters | None]


def quasi_newton(loss: Loss, point: Parameters, observe: Observer) -> None:
    """L-BFGS on a free matrix A, whose polar factor A (A^dagger A)^(-1/2) is the isometry."""
    shape, start_shape, size = point[0].shape, point[1].shape, point[0].shape[-1]

    def unpack(vector: Array) -> tuple[Array, Array, Array, Array]:
        free, start = np.split(vector.view(complex), [point[0].size])
        left, weights, right = np.linalg.svd(free.reshape(-1, size), full_matrices=False)
        return left @ right, start.reshape(start_shape), weights, right

    def evaluate(vector: Array) -> tuple[float, Array]:
        stack, start, weights, right = unpack(vector)
        value, by_kraus, by_start = loss(stack.reshape(shape), start)
        if not np.isfinite(value):
            return 1e6, np.zeros_like(vector)
        gradient = by_kraus.reshape(stack.shape)
        along = dagger(stack) @ gradient
        turn = right @ (along - dagger(along)) @ dagger(right) / np.add.outer(weights, weights)
        by_free = (
            stack @ dagger(right) @ turn + (gradient - stack @ along) @ dagger(right) / weights
        ) @ right
        return value, np.concatenate([by_free, by_start], axis=None).view(float)

    def report(intermediate_result: scipy.optimize.OptimizeResult) -> None:
        stack, start, *_ = unpack(intermediate_result.x.copy())
        if not observe((stack.reshape(shape), start), intermediate_result.fun):
            raise StopIteration

    if observe(point, loss(*point)[0]):
        vector = np.concatenate(point, axis=None).astype(complex).view(float)
        options = {"maxiter": 10**9, "maxfun": 10**9, "ftol": 0, "gtol": 1e-10, "maxcor": 20}
        scipy.optimize.minimize(
            evaluate, vector, jac=True, method="L-BFGS-B", callback=report, options=options
        )


def _along(curve: Curve, loss: Loss, point: Parameters, observe: Observer) -> None:
    """Steepest descent along ``curve``, with a step that grows on success and halves on failure."""
    value, by_kraus, by_start = loss(*point)
    step = 0.1
    while observe(point, value):
        while True:
            trial = curve(point, by_kraus, by_start, step)
            if trial is not None and (found := loss(*trial))[0] < value:
                break
            step /= 2
            if step < 1e-12:
                return
        point, (value, by_kraus, by_start), step = trial, found, 1.5 * step


def _normalized_step(
    point: Parameters, by_kraus: Array, by_start: Array, step: float
) -> Parameters | None:
    """A step, and then Algorithm 2. Only the gradient's tangent part is sure to lead downhill."""
    kraus, start = point
    stack, gradient = (array.reshape(-1, len(start)) for array in (kraus, by_kraus))
    tangent = gradient - stack @ hermitian_part(dagger(stack) @ gradient)
    try:
        normal_form = kraus_form(kraus - step * tangent.reshape(kraus.shape))
    except ConvergenceError:
        return None
    if normal_form is None or normal_form[0].shape != kraus.shape:
        return None
    start = normal_form[1] @ (start - step * by_start)
    return normal_form[0], start / np.linalg.norm(start)


def _cayley_step(point: Parameters, by_kraus: Array, by_start: Array, step: float) -> Parameters:
    """The Wen-Yin curve (Eq. 40), with A = G K^dagger - K G^dagger kept as two thin factors."""
    kraus, start = point
    stack, gradient = (array.reshape(-1, len(start)) for array in (kraus, by_kraus))
    left, right = np.hstack([gradient, stack]), dagger(np.hstack([stack, -gradient]))
    small = np.linalg.solve(np.eye(len(right)) + step / 2 * right @ left, right @ stack)
    return (stack - step * left @ small).reshape(kraus.shape), start - step * by_start


METHODS: dict[str, Callable[[Loss, Parameters, Observer], None]] = {
    "lbfgs": quasi_newton,
    "normalize": partial(_along, _normalized_step),
    "cayley": partial(_along, _cayley_step),
}
