"""Levenberg-Marquardt on manifolds, for large dense problems that have an exact solution."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Protocol, TypeVar

import numpy as np
import scipy.linalg

from qcircsim.support.arguments import Array
from qcircsim.support.threads import thread_map

Point = TypeVar("Point")

EXACT_COST = 1e-24
# The fraction of a step at which its curvature is measured.
PROBE = 0.3
# From this many unknowns, the normal equations are worth threads and single precision.
LARGE_PROBLEM = 600
SINGLE_PRECISION_DAMPING = 1e-4


class Problem(Protocol[Point]):
    def residual(self, point: Point) -> Array: ...

    def linearized(self, point: Point) -> tuple[Array, Callable[[Array], Array]]:
        """The Jacobian, with one real row per unknown, and a residual's coordinates in it."""

    def moved(self, point: Point, step: Array) -> Point: ...


def minimize(
    problem: Problem[Point],
    point: Point,
    iterations: int,
    report: Callable[[float], None] = lambda cost: None,
) -> tuple[float, Point]:
    """Descend until the squared residual is round-off or stalls, or the iterations run out."""
    residual = problem.residual(point)
    costs, damping = [_cost(residual)], min(_cost(residual), 1.0)
    while len(costs) <= iterations and costs[-1] > EXACT_COST and not _stalled(costs):
        jacobian, coordinates = problem.linearized(point)
        rough = len(jacobian) > LARGE_PROBLEM and damping > SINGLE_PRECISION_DAMPING
        normal = _normal_matrix(jacobian.astype(np.float32) if rough else jacobian)
        here = coordinates(residual)
        while damping < 1e6:
            if solve := _damped_solver(normal, damping):
                # Geodesic acceleration (Transtrum and Sethna) bends the step along the valley.
                velocity = -solve(jacobian @ here)
                nearby = coordinates(problem.residual(problem.moved(point, PROBE * velocity)))
                curvature = (nearby - here - PROBE * velocity @ jacobian) / PROBE**2
                trial = problem.moved(point, velocity - solve(jacobian @ curvature))
                trial_residual = problem.residual(trial)
                if _cost(trial_residual) < costs[-1]:
                    break
            damping *= 2
        else:
            break
        point, residual = trial, trial_residual
        costs.append(_cost(residual))
        damping = max(damping / 3, 1e-15)
        report(costs[-1])
    return costs[-1], point


def _stalled(costs: list[float]) -> bool:
    return len(costs) > 20 and costs[-1] > 0.9 * costs[-12]


def _cost(residual: Array) -> float:
    return float(np.linalg.norm(residual)) ** 2


def _normal_matrix(jacobian: Array) -> Array:
    """The upper triangle of J J^T, in fixed blocks, so that threads do not change its rounding."""
    if len(jacobian) <= LARGE_PROBLEM:
        return jacobian @ jacobian.T
    normal = np.zeros((len(jacobian), len(jacobian)), jacobian.dtype)
    size = -(-len(jacobian) // 4)
    blocks = [slice(start, start + size) for start in range(0, len(jacobian), size)]

    def fill(pair: tuple[slice, slice]) -> None:
        normal[pair] = jacobian[pair[0]] @ jacobian[pair[1]].T

    thread_map(fill, combinations_with_replacement(blocks, 2))
    return normal


def _damped_solver(normal: Array, damping: float) -> Callable[[Array], Array] | None:
    """Solves (normal + damping) x = b, unless rounding made that matrix indefinite."""
    matrix = normal.copy()
    matrix.flat[:: len(matrix) + 1] += damping
    factorize, substitute = scipy.linalg.get_lapack_funcs(("potrf", "potrs"), (matrix,))
    factor, failed = factorize(matrix.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        return None
    return lambda side: substitute(factor, side.astype(factor.dtype), lower=True)[0].astype(float)
