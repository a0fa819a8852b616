"""The mean state under Ornstein-Uhlenbeck noise, which obeys an equation with memory."""

from functools import partial

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from qcircsim.dynamics.colored_noise import ColoredNoise, coupling_of
from qcircsim.dynamics.flows import solve
from qcircsim.dynamics.lindbladian import check_system
from qcircsim.dynamics.master_equation import checked_problem, mean_states
from qcircsim.dynamics.operators import Matrix, OperatorLike, nonzeros
from qcircsim.dynamics.pieces import Piece
from qcircsim.dynamics.steppers import Report
from qcircsim.dynamics.superoperators import Operators, real_superoperator, two_sided
from qcircsim.linalg.matrices import padded
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import ConvergenceError

DEPTHS = [4 * 2**doublings for doublings in range(11)]


def evolve_with_memory(
    system: ColoredNoise,
    state: OperatorLike,
    times: ArrayLike,
    *,
    depth: int | None = None,
    tolerance: float = 1e-8,
) -> Array:
    """The mean density matrices at ``times``, with shape ``(times, D, D)``.

    With A = -i [L, .] and M = -i [H, .] + A^2 / 2, they are eta_0 of the exact hierarchy

        d eta_n / dt = (M - n gamma) eta_n
                       + sqrt(gamma / 2) A (sqrt(n) eta_(n-1) - sqrt(n + 1) eta_(n+1)).

    The arguments are those of `evolve`, and:

    Args:
        depth: The last n to keep. By default it doubles until the states change by less than
            ``tolerance``. Depth 1 is the paper's approximation, which fails at long times.
    """
    check_system(system, ColoredNoise)
    start, times, tolerance = checked_problem(system.white_limit, state, times, tolerance)

    def truncated(depth: int) -> Array:
        limits.RESULT.check("The hierarchy", len(times) * len(start) * (depth + 1))
        vector = padded(start, (len(start) * (depth + 1),))
        solver = partial(_hierarchy_piece, system.gamma, depth)
        return mean_states(system.white_limit, vector, times, tolerance / 10, solver)

    if depth is not None:
        return truncated(integer("depth", depth, minimum=0))
    states = truncated(DEPTHS[0])
    for deeper in DEPTHS[1:]:
        shallower, states = states, truncated(deeper)
        if (change := np.abs(states - shallower).max()) < max(tolerance, 1e-12):
            return states
    raise ConvergenceError(
        f"The hierarchy still changes by {change:.1e} at depth {deeper}. Use colored_trajectories."
    )


def _hierarchy_piece(gamma: float, depth: int, piece: Piece, start: Array, report: Report) -> Array:
    generator = piece.fit(partial(_hierarchy, gamma, depth))
    return solve(generator, start, piece.grid, piece.tolerance, report)


def _hierarchy(gamma: float, depth: int, operators: Operators) -> Matrix:
    markov = real_superoperator(operators.sandwiches)
    turning = real_superoperator(two_sided(-1j * coupling_of(operators)))
    limits.SUPEROPERATOR.check(
        "The hierarchy", (depth + 1) * (nonzeros(markov) + 2 * nonzeros(turning))
    )
    levels, shape = np.arange(depth + 1.0), (depth + 1, depth + 1)
    lowering = scipy.sparse.dia_array((np.sqrt(gamma / 2 * levels), [1]), shape)
    decay = scipy.sparse.kronsum(
        scipy.sparse.csr_array(markov), scipy.sparse.diags_array(-gamma * levels), format="csr"
    )
    return decay + scipy.sparse.kron(lowering.T - lowering, turning, format="csr")
