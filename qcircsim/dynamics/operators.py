"""Operators, states and times as users give them, checked and made plain."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from qcircsim.linalg.matrices import psd_factor
from qcircsim.models import checks
from qcircsim.models.quantum import density_matrix
from qcircsim.support import limits
from qcircsim.support.arguments import Array, number
from qcircsim.support.errors import InputError

# An array, a SciPy sparse matrix or a QuTiP object, or one of the time-dependent forms.
OperatorLike: TypeAlias = Any
# A dense array or a CSR array. The two share the arithmetic that is used here.
Matrix: TypeAlias = Any

# Up to this size, SciPy's overhead on sparse matrices outweighs their savings.
DENSE_LEVELS = 64
NORM_TOLERANCE = 2e-3


def as_matrix(value: OperatorLike, name: str, size: int | None = None) -> Matrix:
    """A finite square matrix, which is stored sparsely if it is large and mostly zero."""
    value = _without_qutip(value, name)
    sparse = scipy.sparse.issparse(value)
    matrix = value if sparse else checks.numeric_array(value, name)
    shape = matrix.shape
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] == 0 or size not in (None, shape[0]):
        required = "a square matrix" if size is None else f"a {size} x {size} matrix"
        raise InputError(f"{name} must be {required}, but has shape {shape}.")
    if shape[0] <= DENSE_LEVELS:
        return checks.numeric_array(dense(matrix), name) if sparse else matrix
    if not sparse and 4 * nonzeros(matrix) > matrix.size:
        return matrix
    matrix = scipy.sparse.csr_array(matrix, dtype=complex, copy=True)
    if not np.isfinite(matrix.data).all():
        raise InputError(f"{name} must be finite, but has an infinite or undefined entry.")
    return matrix


def is_qobj(value: object) -> bool:
    """QuTiP's objects are recognised by their methods, so that it need not be installed."""
    return hasattr(value, "data_as")


def operator_list(value: Any, name: str) -> list[OperatorLike]:
    """The operators in a list. A lone matrix is a list of one."""
    if value is None:
        return []
    if callable(value) or getattr(value, "ndim", None) == 2:
        return [value]
    if not np.iterable(value) or isinstance(value, str | dict):
        raise InputError(f"{name} must be a list of operators, but is {value!r}.")
    return list(value)


def is_hermitian(matrix: Matrix, tolerance: float = 1e-10) -> bool:
    return bool(abs(matrix - matrix.conj().T).max() <= tolerance * abs(matrix).max())


def check_hermitian(matrix: Matrix, name: str, tolerance: float = 1e-10) -> None:
    if not is_hermitian(matrix, tolerance):
        asymmetry = abs(matrix - matrix.conj().T)
        row, column = np.unravel_index(asymmetry.argmax(), matrix.shape)
        raise InputError(
            f"{name} must be Hermitian, but entry [{row}][{column}] is {matrix[row, column]:g} "
            f"and entry [{column}][{row}] is {matrix[column, row]:g}."
        )


def dense(matrix: Matrix) -> Array:
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def nonzeros(matrix: Matrix) -> int:
    return int(matrix.nnz if scipy.sparse.issparse(matrix) else np.count_nonzero(matrix))


def norm_bound(matrix: Matrix) -> float:
    """The largest absolute row sum, which no eigenvalue exceeds."""
    if not scipy.sparse.issparse(matrix):
        return float(np.abs(matrix).sum(axis=1).max())
    rows = matrix.tocsr()  # SciPy's own sum first builds two more matrices.
    return float(np.diff(np.append(0, np.abs(rows.data).cumsum())[rows.indptr]).max())


def checked_state(value: OperatorLike, size: int | None = None, name: str = "state") -> Array:
    """A unit vector or a density matrix, whichever was given."""
    state = checks.numeric_array(dense(_without_qutip(value, name)), name)
    size = size or len(np.atleast_1d(state))
    if state.shape in ((size,), (size, 1)):
        state, weight = state.ravel(), np.linalg.norm(state)
    else:
        state = density_matrix(state, size, name)
        weight = np.trace(state).real
    if abs(weight - 1) > NORM_TOLERANCE:
        raise InputError(
            f"{name} must have norm or trace 1, but has {weight:.6g}. A vector holds amplitudes: "
            "give probabilities as a diagonal matrix."
        )
    return state.astype(complex) / weight


def as_density(state: Array) -> Array:
    limits.TENSOR.check("A density matrix", len(state) ** 2)
    return np.outer(state, state.conj()) if state.ndim == 1 else state


def draw_vectors(state: Array, count: int, rng: np.random.Generator) -> Array:
    """``count`` unit vectors, as rows, whose mixture is ``state``."""
    members = state[None] if state.ndim == 1 else psd_factor(state).T.copy()
    weights = np.linalg.norm(members, axis=1) ** 2
    chosen = rng.choice(len(members), count, p=weights / weights.sum())
    return members[chosen] / np.sqrt(weights[chosen, None])


def checked_times(value: ArrayLike) -> Array:
    times = checks.numeric_array(value, "times", real=True)
    if times.ndim != 1 or times.size == 0:
        raise InputError(
            "times must be a list that begins with the time of the given state, such as [0, 10], "
            f"but has shape {times.shape}."
        )
    early = np.append(False, times[1:] <= times[:-1])
    checks.refuse_entries(times, early, "times", "increase", "Sort them, without repeats.")
    return times


def checked_tolerance(value: object) -> float:
    return number("tolerance", value, 1e-14, 0.1)


def _without_qutip(value: OperatorLike, name: str) -> OperatorLike:
    if not is_qobj(value):
        return value
    if value.issuper:
        raise InputError(f"{name} must be an operator or a state, but is a superoperator.")
    if value.shape[0] <= DENSE_LEVELS:
        return value.full()
    return value.to("csr").data_as("csr_matrix")
