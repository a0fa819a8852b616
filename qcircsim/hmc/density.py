"""The user's log density, evaluated for all chains at once."""

import reprlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.support.tasks import Client, task_map

ValueAndGradient: TypeAlias = Callable[[Array], tuple[Any, Any]]

GRADIENT_TOLERANCE = 0.01


class Points(NamedTuple):
    """One position for each chain, as rows, with the log density and its gradient there."""

    positions: Array
    values: Array
    gradients: Array

    @property
    def are_finite(self) -> Array:
        return np.isfinite(self.values) & np.isfinite(self.gradients).all(axis=1)

    def take(self, rows: Array) -> "Points":
        return Points(*(array[rows] for array in self))

    def put(self, rows: Array, others: "Points") -> None:
        for array, other in zip(self, others, strict=True):
            array[rows] = other


class Density:
    """A log density that counts its evaluations.

    Args:
        function: From a position to the log density and its gradient.
        vectorized: Whether it takes many positions at once, as rows.
        client: If given, its workers evaluate one position each.
    """

    def __init__(
        self, function: ValueAndGradient, *, vectorized: bool, client: Client = None
    ) -> None:
        if not callable(function):
            raise InputError(f"value_and_gradient must be a function, but is {function!r}.")
        if vectorized and client is not None:
            raise InputError("client must go with a function of one position, not vectorized=True.")
        self._function, self._vectorized, self._client = function, vectorized, client
        self.evaluations = 0

    def __call__(self, positions: Array) -> Points:
        self.evaluations += len(positions)
        # The copies are for a function that writes to its argument, or reuses its output.
        values, gradients = np.empty(len(positions)), np.empty(positions.shape)
        if self._vectorized:
            values[:], gradients[:] = self._function(positions.copy())
        else:
            if self._client is None:
                outputs = (_evaluated(self._function, position) for position in positions.copy())
            else:
                remote = partial(_evaluated_elsewhere, self._function)
                outputs = (each for each in task_map(remote, positions, self._client))
            for row, output in enumerate(outputs):
                values[row], gradients[row] = output
        return Points(positions, values, gradients)

    def start(self, positions: Array) -> Points:
        """The first evaluation, at which what the function returns is checked."""
        argument = positions if self._vectorized else positions[0]
        _check_output(self._function(argument.copy()), argument.shape)
        self.evaluations += argument.size // positions.shape[1]
        points = self(positions)
        if not (finite := points.are_finite).all():
            position, value, gradient = (array[finite.argmin()].tolist() for array in points)
            raise InputError(
                "initial must have a finite log density and gradient, but at "
                f"{reprlib.repr(position)} they are {value} and {reprlib.repr(gradient)}."
            )
        return points

    def check_gradient(self, points: Points, directions: Array) -> None:
        """Refuse a gradient whose slope is off by the same amount over two short distances.

        Curvature and round-off also make slopes differ, but by amounts that vary with the distance.
        The rows of ``directions`` should be random, and about as long as the density is wide.
        """
        start = points.take(np.zeros(len(directions), int))
        previous = np.full(len(directions), np.inf)
        for distance in 10.0 ** -np.arange(2, 6):
            end = self(start.positions + distance * directions)
            moves, actual = end.positions - start.positions, (end.values - start.values) / distance
            predicted = np.vecdot(moves, start.gradients + end.gradients) / (2 * distance)
            error = np.linalg.norm(actual - predicted)
            if error <= GRADIENT_TOLERANCE * np.linalg.norm(predicted) or not actual.all():
                return
            if np.linalg.norm(actual - predicted - previous) < error / 10 or not predicted.any():
                raise InputError(
                    "value_and_gradient must return the gradient of its value, but near "
                    f"{reprlib.repr(start.positions[0].round(3).tolist())} the value has a slope "
                    f"of {actual[0]:.4g} where the gradient predicts {predicted[0]:.4g}."
                )
            previous = actual - predicted


def _evaluated(function: ValueAndGradient, position: Array) -> tuple[Any, Any]:
    try:
        return function(position)
    except OverflowError:  # From `math`, where NumPy would give inf.
        return -np.inf, 0


def _evaluated_elsewhere(function: ValueAndGradient, position: Array) -> tuple[Any, Any]:
    with np.errstate(all="ignore"):
        value, gradient = _evaluated(function, position.copy())
    return value, np.array(gradient)


def _check_output(output: object, shape: tuple[int, ...]) -> None:
    if not isinstance(output, tuple | list) or len(output) != 2:
        raise InputError(
            "value_and_gradient must return a pair, the log density and its gradient, but returns "
            f"{reprlib.repr(output)}."
        )
    shapes = tuple(map(np.shape, output))
    if shapes != (shape[:-1], shape) or any(np.asarray(x).dtype.kind not in "iuf" for x in output):
        raise InputError(
            f"value_and_gradient must return real numbers of shapes {shape[:-1]} and {shape}, but "
            f"returns {reprlib.repr(output)}, of shapes {shapes[0]} and {shapes[1]}."
        )
