"""The forms in which an operator may depend on time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from qcircsim.dynamics.operators import Matrix, OperatorLike, as_matrix, is_qobj
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

Function: TypeAlias = Callable[[float], Any]


@dataclass(frozen=True, eq=False)
class Modulated:
    """sum_k f_k(t) M_k. Its matrices are known, so following it takes only its coefficients."""

    matrices: list[Matrix]
    functions: list[Function]

    def coefficients(self, times: Array) -> Array:
        return np.array(
            [[function(time) for function in self.functions] for time in times.tolist()], complex
        )

    def __call__(self, time: float) -> Matrix:
        terms = zip(self.functions, self.matrices, strict=True)
        return sum(complex(function(time)) * matrix for function, matrix in terms)


def as_function_of_time(value: OperatorLike, name: str) -> Function | None:
    """``t -> operator`` for a function, a ``QobjEvo`` or ``[A, [B, f], ...]``, or else None."""
    if hasattr(value, "to_list"):  # A QobjEvo, whose terms may themselves be functions.
        terms = value.to_list()
        return _modulated(terms, name) if all(is_qobj(t) or is_term(t) for t in terms) else value
    if _is_function(value):
        return value
    if is_term(value):
        return _modulated([value], name)
    is_sum = isinstance(value, list | tuple) and any(is_term(t) or is_qobj(t) for t in value)
    return _modulated(value, name) if is_sum else None


def is_steady(function: Function) -> bool:
    """Whether it is constant after all: a sum without coefficients."""
    return isinstance(function, Modulated) and all(each is _one for each in function.functions)


def is_term(term: object) -> bool:
    """Whether this is a pair ``[operator, coefficient]``, and not a list of two operators."""
    if not isinstance(term, list | tuple) or len(term) != 2 or _is_function(term[0]):
        return False
    if is_qobj(term[0]) and (isinstance(term[1], str) or getattr(term[1], "ndim", 0) == 1):
        raise InputError(
            "A coefficient must be a function of time, but is text or an array. qutip.QobjEvo "
            "converts those."
        )
    if not _is_function(term[1]):
        return False
    coefficient = term[1](0.0)
    return not is_qobj(coefficient) and np.ndim(coefficient) == 0


def _modulated(terms: list[Any] | tuple[Any, ...], name: str) -> Modulated:
    pairs = [term if is_term(term) else (term, _one) for term in terms]
    size = as_matrix(pairs[0][0], name).shape[0]
    return Modulated([as_matrix(matrix, name, size) for matrix, _ in pairs], [f for _, f in pairs])


def _one(_: float) -> float:
    return 1.0


def _is_function(value: object) -> bool:
    return callable(value) and not is_qobj(value)
