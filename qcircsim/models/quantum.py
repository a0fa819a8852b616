"""Quantum models: a memory, and a measurement of it that is repeated."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.linalg.fixed_points import long_run_state, unique_fixed_point
from qcircsim.linalg.matrices import dagger, hermitian_part, nearest_kraus, psd_factor
from qcircsim.models import checks
from qcircsim.models.alphabet import Label, checked_labels
from qcircsim.models.base import BaseModel
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.support.text import counted

KRAUS_LAYOUTS = {3: "[symbol, new, old]", 4: "[symbol, j, new, old]"}


class QuantumModel(BaseModel):
    """rho -> sum_j K[x, j] rho K[x, j]^dagger, whose trace is the probability of symbol x.

    Args:
        kraus: Operators with ``sum K^dagger K = 1``, indexed ``[x, new, old]`` or
            ``[x, j, new, old]``. Use `normalize` for any other tensor.
        initial: A state vector or a density matrix. The default is the stationary state.
        alphabet: The labels of the symbols. The default is ``0 .. d-1``.

    Attributes:
        kraus: Always indexed ``[x, j, new, old]``.
        initial: Always a density matrix.
    """

    kraus: Array

    def __init__(
        self,
        kraus: ArrayLike,
        initial: ArrayLike | None = None,
        alphabet: Iterable[Label] | None = None,
    ) -> None:
        tensor = operator_tensor(kraus, "kraus")
        self._set(
            kraus=_complete(tensor), alphabet=checked_labels(alphabet, len(tensor), "alphabet")
        )
        self._start(initial)

    @property
    def tensor(self) -> Array:
        return self.kraus

    @property
    def kraus_rank(self) -> int:
        """The number of Kraus operators per symbol."""
        return self.kraus.shape[1]

    @property
    def operators(self) -> Array:
        """All Kraus operators in one stack."""
        return self.kraus.reshape(-1, self.memory_dim, self.memory_dim)

    @cached_property
    def effects(self) -> Array:
        """E[x] = sum_j K^dagger K, so that tr(E[x] rho) is the probability of x."""
        stacks = self.kraus.reshape(len(self.kraus), -1, self.memory_dim)
        return checks.read_only(dagger(stacks) @ stacks)

    def ensemble(self) -> tuple[Array, Array]:
        """``initial`` as a mixture: the weights, heaviest first, and orthonormal states as rows."""
        factor = psd_factor(self.initial).T
        norms = np.linalg.norm(factor, axis=1)
        return norms**2 / np.sum(norms**2), factor / norms[:, None]

    def __str__(self) -> str:
        kind = "complex" if np.iscomplexobj(self.kraus) else "real"
        start = "pure" if len(self.ensemble()[0]) == 1 else "mixed"
        operators = counted(self.kraus_rank, f"{kind} Kraus operator")
        return f"{self!r}\n{operators} per symbol, from a {start} state"

    def _checked_state(self, state: ArrayLike) -> Array:
        matrix = density_matrix(state, self.memory_dim)
        trace = np.trace(matrix).real
        if abs(trace - 1) > _rounding_tolerance(self.memory_dim):
            raise InputError(
                f"initial must have norm or trace 1, but has {trace:.6g}. A vector holds "
                "amplitudes: give probabilities as a diagonal matrix."
            )
        return matrix / trace if abs(trace - 1) > checks.ROUND_OFF else matrix

    def _unique_stationary_state(self) -> Array:
        state = unique_fixed_point(self.operators, np.eye(self.memory_dim))
        if state is None:
            raise InputError(
                "initial is required, because the process has several closed classes of memory "
                "states, and so no unique stationary state."
            )
        return state

    def _long_run_state(self) -> Array:
        return long_run_state(self.operators, self.initial)


def with_stationary_state(model: QuantumModel, state: Array) -> QuantumModel:
    """Tell a new model its stationary state, which saves solving for it."""
    model._set(stationary=state)
    return model


def operator_tensor(value: ArrayLike, name: str) -> Array:
    """A stack of operators, indexed ``[x, j, new, old]``."""
    tensor = checks.numeric_array(value, name)
    checks.check_tensor_shape(tensor, name, KRAUS_LAYOUTS)
    return tensor[:, None] if tensor.ndim == 3 else tensor


def density_matrix(state: ArrayLike, size: int, name: str = "initial") -> Array:
    """A vector or a positive matrix as a positive matrix, of any trace."""
    matrix = checks.numeric_array(state, name)
    if matrix.shape in ((size,), (size, 1)):
        return hermitian_part(np.outer(matrix, matrix.conj()))
    if matrix.shape != (size, size):
        raise InputError(
            f"{name} must be a vector of {size} amplitudes or a {size} x {size} density matrix, "
            f"but has shape {matrix.shape}."
        )
    tolerance = _rounding_tolerance(size)
    asymmetric = np.abs(matrix - dagger(matrix)) > tolerance
    checks.refuse_entries(matrix, asymmetric, name, "be Hermitian", "Compare its mirror entry.")
    matrix = hermitian_part(matrix)
    lowest = np.linalg.eigvalsh(matrix)[0]
    if lowest < -tolerance:
        raise InputError(f"{name} must be positive, but has the eigenvalue {lowest:.6g}.")
    if lowest < -checks.ROUND_OFF:
        factor = psd_factor(matrix)
        return hermitian_part(factor @ dagger(factor))
    return matrix


def _rounding_tolerance(size: int) -> float:
    """The most that rounding to three decimals does to a state's norm."""
    return min(1.5e-3 * np.sqrt(size), checks.MAX_ROUNDING)


def _complete(tensor: Array) -> Array:
    """The operators, with any rounding in their completeness relation removed."""
    size = tensor.shape[-1]
    stack = tensor.reshape(-1, size)
    with np.errstate(over="ignore", invalid="ignore"):
        total = dagger(stack) @ stack
    error = np.nan_to_num(np.abs(total - np.eye(size)), nan=np.inf)
    if error.max() <= checks.ROUND_OFF:
        return tensor
    if error.max() <= checks.MAX_ROUNDING:
        drift = np.abs(stack).T @ checks.rounding_error(stack)
        if (error <= drift + drift.T + 4 * checks.SINGLE_PRECISION).all():
            return nearest_kraus(tensor)
    row, column = np.unravel_index(error.argmax(), error.shape)
    raise InputError(
        f"kraus must satisfy sum K^dagger K = 1, but entry [{row}][{column}] of that sum is "
        f"{total[row, column]:.6g}. {_likely_cause(tensor)}"
    )


def _likely_cause(tensor: Array) -> str:
    size = tensor.shape[-1]
    if np.abs(tensor).max() <= 1:
        flipped = tensor.swapaxes(-1, -2).reshape(-1, size)
        if np.allclose(dagger(flipped) @ flipped, np.eye(size), atol=1e-2):
            return "The operators look transposed: they are indexed [new, old]."
        if np.allclose(tensor.sum(axis=(0, 1, 2)), 1, atol=1e-2):
            return "These look like probabilities: use quantize(HMM(...))."
    return "Use normalize() for a tensor that is not normalized."
