"""Choosing how to solve y' = A(t) y: by exponentials, by Taylor series, or implicitly.

The costs are rough nanoseconds. They only choose between methods that all meet the tolerance.
"""

import math
from itertools import pairwise

import numpy as np
import scipy.linalg
import scipy.sparse

from qcircsim.dynamics.flow_kernels import Blocks, Flow, follow
from qcircsim.dynamics.operators import dense
from qcircsim.dynamics.polynomials import MatrixPolynomial
from qcircsim.dynamics.steppers import Report, integrate
from qcircsim.support import limits
from qcircsim.support.arguments import Array

# |A| times the step. Longer Taylor steps need fewer terms in all, but lose e^reach to round-off.
MIN_REACH, MAX_REACH = 4.0, 10.0
LOWEST_RUNG_REACH = 2.0
TERMS_PER_STEP = 18
MAX_LADDER_ENTRIES = 2**26
TYPICAL_IMPLICIT_STEPS = 1000
# An implicit method has to resolve oscillations until they die, so they must die soon.
MAX_IMPLICIT_QUALITY = 100
NANOSECONDS_PER_REPORT = 2e8


def solve(
    generator: MatrixPolynomial, start: Array, times: Array, tolerance: float, report: Report
) -> Array:
    """The solution at each time, from ``start`` at the first. ``report`` gets the time covered."""
    span, cost = times[-1] - times[0], _taylor_cost(generator, times)
    limits.STIFFNESS.check("The time span", generator.norm * span)
    if _is_stiff(generator, cost) and _ladder_cost(generator, span, len(times), 1) > cost:
        method = {"method": "Radau", "jac": lambda time, _: generator.at(time)}
        return integrate(generator.apply, start, times, tolerance, report, **method)
    flow = plan_flow(generator, times, tolerance)
    parts = 1 if len(flow.rungs) else int(cost / NANOSECONDS_PER_REPORT) + 1
    if parts == 1:
        report(span)
        return follow(flow, start, times)
    # Long work is done in parts, so that it shows progress and can be interrupted.
    path = np.empty((len(times), len(start)))
    edges = np.linspace(times[0], times[-1], parts + 1)
    for begin, end in pairwise(edges):
        inside = (begin <= times) & (times <= end)
        part = follow(flow, start, np.concatenate([[begin], times[inside], [end]]))
        path[inside], start = part[1:-1], part[-1]
        report(end - begin)
    return path


def plan_flow(generator: MatrixPolynomial, times: Array, tolerance: float, runs: int = 1) -> Flow:
    """The cheaper explicit method, for ``runs`` solutions over the same times."""
    start, end, gaps = float(times[0]), float(times[-1]), times[1:] - times[:-1]
    span, longest, slack = end - start, float(gaps.max()), 4 * math.ulp(max(-start, end))
    limits.STIFFNESS.check("The time span", generator.norm * span)
    rungs = np.empty((0, generator.size, generator.size))
    headroom = math.log(tolerance / (generator.norm * span + 1) / 1e-17)
    reach = min(max(headroom, MIN_REACH), MAX_REACH)
    lengths, max_step = np.empty(0), reach / max(generator.norm, 1 / span)
    if _ladder_cost(generator, longest, len(times), runs) < runs * _taylor_cost(generator, times):
        # The gaps of an even grid differ by round-off, which must not add up.
        longest = span / len(gaps) if longest - gaps.min() <= slack else longest
        lengths = np.array([longest / 2**rung for rung in range(_rung_count(generator, longest))])
        rungs = _ladder(dense(generator.blocks), lengths)
        steps = float(len(times))
    else:
        max_step = max_step if generator.is_constant else min(max_step, generator.radius / 2)
        steps = span / max_step + len(times)
        limits.TIME_STEPS.check("The evolution", steps)
    precision = max(tolerance / steps, 1e-17)
    return Flow(plain_blocks(generator), rungs, lengths, max_step, precision, slack)


def plain_blocks(matrix: MatrixPolynomial) -> Blocks:
    """Unsigned indices spare numba its checks for negative ones."""
    if scipy.sparse.issparse(matrix.blocks):
        blocks = matrix.blocks.tocsr()
        indptr, indices, values = blocks.indptr, blocks.indices, blocks.data
    else:
        rows, indices = matrix.blocks.nonzero()
        indptr = rows.searchsorted(np.arange(len(matrix.blocks) + 1))
        values = matrix.blocks[rows, indices]
    course = np.ascontiguousarray(matrix.coefficients), matrix.center, matrix.radius
    return Blocks(indptr.astype(np.uint32), indices.astype(np.uint32), values, *course, matrix.norm)


def _ladder(matrix: Array, lengths: Array) -> Array:
    rungs = np.empty((len(lengths), *matrix.shape))
    rungs[-1] = scipy.linalg.expm(matrix * lengths[-1])
    for rung in range(len(rungs) - 1, 0, -1):
        np.matmul(rungs[rung], rungs[rung], out=rungs[rung - 1])
    return rungs


def _rung_count(generator: MatrixPolynomial, longest: float) -> int:
    return 1 + math.ceil(math.log2(max(generator.norm * longest / LOWEST_RUNG_REACH, 1)))


def _ladder_cost(generator: MatrixPolynomial, longest: float, outputs: int, runs: int) -> float:
    size, rungs = generator.size, _rung_count(generator, longest)
    if not generator.is_constant or rungs * size**2 > MAX_LADDER_ENTRIES:
        return math.inf
    return 3e4 + (8 + rungs) * size**3 / 20 + runs * (outputs + rungs) * size**2 / 2


def _taylor_cost(generator: MatrixPolynomial, times: Array) -> float:
    steps = generator.norm * float(times[-1] - times[0]) / MAX_REACH + len(times)
    return steps * TERMS_PER_STEP * (20 + generator.entries + generator.blocks.shape[1])


def _is_stiff(generator: MatrixPolynomial, taylor_cost: float) -> bool:
    if taylor_cost < TYPICAL_IMPLICIT_STEPS * (3e5 + 200 * generator.entries):
        return False
    damping = np.abs(generator.blocks.diagonal()).max()
    return generator.norm < MAX_IMPLICIT_QUALITY * damping
