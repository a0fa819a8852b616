"""The rate at which a parametrised process reveals its parameters."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, gmres

from qcircsim.dynamics.lindbladian import Lindbladian
from qcircsim.dynamics.operators import dense
from qcircsim.dynamics.steady import trace_solver
from qcircsim.dynamics.superoperators import superoperator
from qcircsim.linalg.fixed_points import unique_fixed_point
from qcircsim.linalg.krylov import leading_eigenpair
from qcircsim.linalg.matrices import dagger, gaussian, nearest_isometry
from qcircsim.linalg.transfer import Map, transfer_map
from qcircsim.models import checks
from qcircsim.models.hmm import HMM
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError, InputError

System: TypeAlias = HMM | QuantumModel | Lindbladian

RELATIVE_STEP = 1e-5


def fisher_rate(family: Callable[[Any], System], parameters: ArrayLike) -> Any:
    """The quantum Fisher information of a process's stationary output, per symbol or per time.

    No measurement of the output learns faster. For a unifilar HMM it is the classical Fisher
    information of the symbols. For operators K with derivatives K', channel E and fixed point rho,

        F = 4 (sum tr K' rho K'^dagger + 2 Re tr A (1 - E)^-1 B rho - |tr A rho|^2),

    where A X = sum K' X K^dagger, B X = sum K X K'^dagger, and the inverse acts on traceless parts.

    Args:
        family: A smooth function from the parameters to a unifilar `HMM`, a `QuantumModel` with
            one Kraus operator per symbol, or a constant `Lindbladian`.
        parameters: A number, which gives a number, or a vector, which gives a matrix.
    """
    point = checks.numeric_array(parameters, "parameters", real=True)
    if point.ndim > 1 or point.size == 0:
        raise InputError(f"parameters must be a number or a vector, but has shape {point.shape}.")
    system = family(point[()])

    def derivatives(tensor_of: Callable[[Any], Array]) -> Array:
        def along(axis: Array, shift: float) -> Array:
            return tensor_of(family(point + shift * axis))

        axes = np.eye(point.size).reshape(-1, *point.shape)
        return np.array([_derivative(partial(along, axis), np.vdot(axis, point)) for axis in axes])

    if isinstance(system, HMM):
        matrix = _classical_rate(system, derivatives(lambda hmm: hmm.transitions))
    elif isinstance(system, QuantumModel):
        kraus = _kraus(system)
        matrix = _discrete_rate(kraus, derivatives(lambda model: _aligned(_kraus(model), kraus)))
    elif isinstance(system, Lindbladian):
        matrix = _continuous_rate(system, derivatives(_drift_and_jumps))
    else:
        raise InputError(
            f"family must return a model or a Lindbladian, but returns a {type(system).__name__}."
        )
    return matrix if point.ndim else float(matrix[0, 0])


def _derivative(tensor_at: Callable[[float], Array], value: float) -> Array:
    """A central difference. Its step is relative, since a parameter may be a rate in any unit."""
    center, step = tensor_at(0.0), RELATIVE_STEP * (abs(value) or 1)
    scale = np.abs(center).max()
    while True:
        above, below = tensor_at(step), tensor_at(-step)
        if not above.shape == below.shape == center.shape:
            raise InputError("family must keep its memory and alphabet, but changes them here.")
        change = np.abs(above - below)
        if step >= RELATIVE_STEP or (change > 1e-7 * np.abs(center) + 1e-13 * scale).any():
            break
        step = min(100 * step, RELATIVE_STEP)  # The step was lost in round-off.
    if np.abs(above + below - 2 * center).max() > 0.01 * change.max() + 1e-7 * scale:
        raise InputError("family must be smooth, but its operators have a kink or a jump here.")
    return (above - below) / (2 * step)


def _classical_rate(hmm: HMM, slopes: Array) -> Array:
    if not hmm.is_unifilar:
        raise InputError(
            "family must return a unifilar HMM, since the rate has no closed form otherwise. "
            "quantize() it for an upper bound."
        )
    possible = hmm.transitions > 0
    weights = (hmm.stationary / np.where(possible, hmm.transitions, 1))[possible]
    return slopes[:, possible] * weights @ slopes[:, possible].T


def _kraus(model: QuantumModel) -> Array:
    if model.kraus_rank > 1:
        raise InputError(
            "family must have one Kraus operator per symbol, since the output is otherwise not a "
            f"definite state, but has {model.kraus_rank}. Give the Lindbladian itself, or order=1."
        )
    return model.operators


def _aligned(kraus: Array, reference: Array) -> Array:
    """``kraus`` in the memory basis and the phase of nearby operators, which changes no output.

    Eigensolvers choose signs freely, so the basis of a family made with one can jump.
    """
    if kraus.shape != reference.shape:
        return kraus
    start = gaussian(kraus.shape[1:], np.random.default_rng(0))
    mixed = transfer_map(dagger(reference), dagger(kraus))
    overlap, eigenvector = leading_eigenpair(mixed, start, np.abs)
    rotation = nearest_isometry(eigenvector)
    return rotation @ kraus @ dagger(rotation) * np.exp(-1j * np.angle(overlap))


def _discrete_rate(kraus: Array, slopes: Array) -> Array:
    size, channel = kraus.shape[-1], transfer_map(kraus)
    state = unique_fixed_point(kraus, np.eye(size))
    if state is None:
        raise _not_ergodic()

    def deflated(vector: Array) -> Array:
        matrix = vector.reshape(size, size)
        return (matrix - channel(matrix) + state * np.trace(matrix)).ravel()

    def resolvent(matrix: Array) -> Array:
        operator = LinearOperator((size**2, size**2), deflated, dtype=complex)
        solution, failed = gmres(operator, matrix.ravel(), rtol=1e-10, restart=300, maxiter=50)
        if failed:
            raise ConvergenceError("The Fisher rate did not converge: the memory mixes too slowly.")
        return solution.reshape(size, size)

    forward = [transfer_map(slope, kraus) for slope in slopes]
    drifts = np.array([np.trace(apply(state)) for apply in forward])
    own = _overlaps(slopes, state) - np.outer(drifts, drifts.conj())
    return _with_correlations(own, forward, state, resolvent)


def _drift_and_jumps(system: Lindbladian) -> Array:
    operators = system.constant_operators("The Fisher rate")
    return np.array([dense(matrix) for matrix in (operators.drift, *operators.jumps)])


def _continuous_rate(system: Lindbladian, slopes: Array) -> Array:
    """The limit of the same formula for short bins, in which A X = K' X + sum L' X L^dagger."""
    size, partners = system.dim, _drift_and_jumps(system)
    partners[0] = np.eye(size)
    solve = trace_solver(superoperator(system.at(0.0).sandwiches), size)
    if solve is None:
        raise _not_ergodic()
    state = solve(np.zeros(size**2), 1).reshape(size, size)
    return _with_correlations(
        _overlaps(slopes[:, 1:], state),
        [transfer_map(slope, partners) for slope in slopes],
        state,
        lambda matrix: solve(-matrix.ravel(), 0).reshape(size, size),
    )


def _overlaps(slopes: Array, state: Array) -> Array:
    """sum tr K'_a rho K'_b^dagger."""
    return (slopes @ state).reshape(len(slopes), -1) @ dagger(slopes.reshape(len(slopes), -1))


def _with_correlations(own: Array, forward: list[Map], state: Array, resolvent: Map) -> Array:
    """Add to each step's own information the correlations between steps, tr A R B rho."""
    kicks = [dagger(apply(state)) for apply in forward]
    echoes = [resolvent(kick - np.trace(kick) * state) for kick in kicks]
    later = np.array([[np.trace(apply(echo)) for echo in echoes] for apply in forward])
    return 4 * (own + later + later.T).real


def _not_ergodic() -> InputError:
    return InputError(
        "family must have a unique stationary state, but has several here. The information may "
        "then grow faster than at any rate."
    )
