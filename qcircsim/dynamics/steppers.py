"""Solvers that call a Python function for the rate, for equations that have no sparse matrix."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.integrate

from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError

# It is told how much more time has been covered.
Report: TypeAlias = Callable[..., None]

SERIES_ORDER = 24


def sum_series(
    rate: Callable[[Array], Array], start: Array, times: Array, tolerance: float, report: Report
) -> Array:
    """Solve y' = rate(y), which is linear, by Taylor series. Their last term sets each step."""
    path, terms = np.empty((len(times), len(start))), np.empty((SERIES_ORDER + 1, len(start)))
    path[0] = terms[0] = start
    time, done, orders = times[0], 1, np.arange(SERIES_ORDER + 1)
    span = step = times[-1] - times[0]
    while done < len(times):
        for order in orders[1:]:
            terms[order] = rate(terms[order - 1]) * (step / order)
        # Each step gets the share of the tolerance that it covers of the span.
        excess = np.abs(terms[-1]).max() * span / (tolerance * step)
        end = min(time + step / max(excess ** (1 / (SERIES_ORDER - 1)), 0.5), times[-1])
        reached = np.searchsorted(times, end, "right")
        values = ((np.append(times[done:reached], end) - time) / step)[:, None] ** orders @ terms
        path[done:reached], terms[0] = values[:-1], values[-1]
        report(end - time)
        time, step, done = end, end - time, int(reached)
    return path


def integrate(
    rate: Callable[[float, Array], Array],
    start: Array,
    times: Array,
    tolerance: float,
    report: Report,
    **method: Any,
) -> Array:
    """Solve y' = rate(t, y) by one of SciPy's methods."""
    reached = times[0]

    def reporting_rate(time: float, state: Array) -> Array:
        nonlocal reached
        if time > reached + (times[-1] - times[0]) / 100:
            report(time - reached)
            reached = time
        return rate(time, state)

    # SciPy bounds the root mean square error of one step, and not the norm of the whole error.
    local = max(tolerance / (10 * np.sqrt(len(start))), 3e-14)
    solution = scipy.integrate.solve_ivp(
        reporting_rate, times[[0, -1]], start, t_eval=times, rtol=local, atol=local, **method
    )
    if not solution.success:
        raise ConvergenceError(f"The integration failed: {solution.message}")
    return solution.y.T
