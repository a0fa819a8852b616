"""Steady states of the Lindblad equation."""

from collections.abc import Callable

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import splu

from qcircsim.dynamics.lindbladian import Lindbladian, check_system
from qcircsim.dynamics.operators import Matrix, OperatorLike, as_density, checked_state, norm_bound
from qcircsim.dynamics.superoperators import from_real, real_superoperator, to_real
from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError, InputError

# A system whose condition number is beyond this is singular, as far as round-off can tell.
MAX_CONDITION = 1e13
# The rate, relative to the fastest, at which a long-run average forgets. Round-off grows as 1/rate.
FORGETTING = 1e-6
MAX_AVERAGES = 500


def steady_state(system: Lindbladian, *, initial: OperatorLike = None) -> Array:
    """The density matrix that the equation leaves unchanged.

    If there are several, it is the long-run average from ``initial``, which is then required.
    """
    check_system(system)
    operators = system.constant_operators("A steady state")
    generator = scipy.sparse.csr_array(real_superoperator(operators.sandwiches))
    start = None if initial is None else checked_state(initial, system.dim, "initial")
    if solve := trace_solver(generator, system.dim):
        vector = solve(np.zeros(system.dim**2), 1.0)
    elif start is not None:
        vector = _long_run_average(generator, to_real(as_density(start)))
    else:
        raise InputError(
            "initial is required, because the system conserves some quantity, and so has no "
            "unique steady state."
        )
    return from_real(vector, np.empty((system.dim, system.dim), complex))


def trace_solver(generator: Matrix, size: int) -> Callable[[Array, complex], Array] | None:
    """``(b, trace) -> x`` with generator x = b and that trace, or None if x is not unique.

    The generator preserves the trace, so its first row is redundant and makes room for it.
    """
    equations = scipy.sparse.vstack([np.eye(size).reshape(1, -1), generator[1:]], format="csr")
    # Each equation gets its own scale, so that slow rates are not lost beside fast ones.
    scales = abs(equations).sum(axis=1)
    if not scales.all():
        return None
    try:
        factors = splu((scipy.sparse.diags_array(1 / scales) @ equations).tocsc())
    except RuntimeError:  # SuperLU's way to say "singular".
        return None
    probe = np.random.default_rng(0).standard_normal(size**2)
    if not np.abs(factors.solve(probe)).max() < MAX_CONDITION:
        return None
    return lambda image, trace: factors.solve(np.concatenate([[trace], image[1:]]) / scales)


def _long_run_average(generator: Matrix, vector: Array) -> Array:
    """Repeat the exponentially weighted average over all time, r (r - generator)^-1."""
    rate = FORGETTING * (norm_bound(generator) or 1.0)
    factors = splu((rate * scipy.sparse.eye_array(len(vector)) - generator).tocsc())
    for _ in range(MAX_AVERAGES):
        change = factors.solve(generator @ vector)
        vector = vector + change
        if np.abs(change).max() < 1e-9:
            return vector
    raise ConvergenceError("The long-run average did not converge: the rates differ too widely.")
