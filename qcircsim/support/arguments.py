"""Checks on the plain arguments of public functions."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qcircsim.support.errors import InputError

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | None


def integer(name: str, value: object, minimum: int = 1) -> int:
    """Return ``value`` as an integer of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}, but is {value!r}.")
    return int(value)


def sizes(name: str, value: object) -> list[int]:
    """Return one positive integer, or several, as a sorted list."""
    given = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else []
    return sorted({integer(name, each) for each in given or [value]})


def number(name: str, value: object, low: float = -np.inf, high: float = np.inf) -> float:
    """Return ``value`` as a finite float from ``low`` to ``high``."""
    if not isinstance(value, Real) or not low <= float(value) <= high or np.isinf(float(value)):
        bounds = "" if np.isinf(low) and np.isinf(high) else f" from {low:g} to {high:g}"
        raise InputError(f"{name} must be a finite number{bounds}, but is {value!r}.")
    return float(value)


def positive(name: str, value: object) -> float:
    """Return ``value`` as a finite float above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a finite number above 0, but is {value!r}.")
    return float(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    """Return ``value`` if it is one of ``options``."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}, but is {value!r}.")
    return value


def generator(seed: Seed) -> np.random.Generator:
    """Return the random generator that ``seed`` stands for."""
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(integer("seed", seed, minimum=0))
