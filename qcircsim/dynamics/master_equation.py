"""Solving the Lindblad equation."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.dynamics.flows import solve
from qcircsim.dynamics.lindbladian import Lindbladian, check_system
from qcircsim.dynamics.operators import (
    OperatorLike,
    as_density,
    checked_state,
    checked_times,
    checked_tolerance,
    norm_bound,
)
from qcircsim.dynamics.pieces import Piece, smooth_pieces
from qcircsim.dynamics.steppers import Report, integrate, sum_series
from qcircsim.dynamics.superoperators import (
    entry_count,
    from_real,
    real_superoperator,
    to_real,
)
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.progress import progress

# |K| times the span, beyond which explicit steps are worth avoiding at almost any price.
STIFF_REACH = 1e4
# Up to this size, even a dense superoperator is the fastest way.
SUPEROPERATOR_LEVELS = 11

PieceSolver = Callable[[Piece, Array, Report], Array]


def evolve(
    system: Lindbladian, state: OperatorLike, times: ArrayLike, *, tolerance: float = 1e-8
) -> Array:
    """The density matrices at ``times``, with shape ``(times, D, D)``.

    Args:
        system: The Lindblad equation.
        state: A vector or a density matrix, at ``times[0]``.
        times: Increasing times, with any spacing.
        tolerance: The error to aim for in each entry. The steps follow from it.
    """
    check_system(system)
    return mean_states(system, *checked_problem(system, state, times, tolerance), _lindblad_piece)


def checked_problem(
    system: Lindbladian, state: OperatorLike, times: ArrayLike, tolerance: float
) -> tuple[Array, Array, float]:
    """The state in real coordinates, the times and the tolerance."""
    times = checked_times(times)
    limits.RESULT.check("The evolution", len(times) * system.dim**2)
    start = to_real(as_density(checked_state(state, system.dim)))
    return start, times, checked_tolerance(tolerance)


def mean_states(
    system: Lindbladian, vector: Array, times: Array, tolerance: float, solver: PieceSolver
) -> Array:
    """Solve an equation piece by piece, whose ``vector`` begins with a state's real coordinates."""
    entries, done = system.dim**2, 1
    states = np.empty((len(times), system.dim, system.dim), complex)
    from_real(vector[:entries], states[0])
    with progress("Solving the master equation", times[-1] - times[0]) as report:
        for piece in smooth_pieces(system, times, tolerance):
            path, count = solver(piece, vector, report), piece.outputs
            from_real(path[1 : 1 + count, :entries], states[done : done + count])
            vector, done = path[-1].copy(), done + count
    return states


def _lindblad_piece(piece: Piece, start: Array, report: Report) -> Array:
    if _prefers_matrix_products(piece):
        rate, problem = _matrix_rate(piece), (start, piece.grid, piece.tolerance, report)
        if len(piece.samples) == 1:
            return sum_series(partial(rate, 0.0), *problem)
        return integrate(rate, *problem, method="DOP853")
    generator = piece.fit(lambda operators: real_superoperator(operators.sandwiches))
    return solve(generator, start, piece.grid, piece.tolerance, report)


def _prefers_matrix_products(piece: Piece) -> bool:
    """Dense operators make a superoperator of D^4 entries, while their products cost D^3."""
    operators = piece.samples[0]
    if (size := operators.drift.shape[0]) <= SUPEROPERATOR_LEVELS:
        return False
    entries = entry_count(operators.sandwiches)
    if entries * len(piece.samples) > limits.SUPEROPERATOR.maximum:
        return True
    is_dense = entries > (1 + len(operators.jumps)) * size**3
    return is_dense and norm_bound(operators.drift) * piece.length < STIFF_REACH


def _matrix_rate(piece: Piece) -> Callable[[float, Array], Array]:
    drift = piece.fit(lambda operators: operators.drift)
    limits.TIME_STEPS.check("The evolution", drift.norm * piece.length)
    jumps = piece.fit_jumps()

    def rate(time: float, vector: Array) -> Array:
        matrix = vector.reshape(drift.size, drift.size)
        state = (0.5 + 0.5j) * matrix + (0.5 - 0.5j) * matrix.T
        half = drift.at(time) @ state
        for jump in (each.at(time) for each in jumps):
            half += 0.5 * (jump @ (jump @ state).conj().T)
        return to_real(half + half.conj().T)

    return rate
