"""Open quantum systems without memory."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.dynamics.click_models import click_model
from qcircsim.dynamics.operators import (
    Matrix,
    OperatorLike,
    as_matrix,
    check_hermitian,
    checked_state,
    operator_list,
)
from qcircsim.dynamics.superoperators import Operators
from qcircsim.dynamics.time_dependence import Function, as_function_of_time, is_steady, is_term
from qcircsim.models import checks
from qcircsim.models.alphabet import Label
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError


class Lindbladian:
    """d rho / dt = -i [H, rho] + sum_k (L_k rho L_k^dagger - {L_k^dagger L_k, rho} / 2).

    An operator is an array, a sparse matrix or a ``Qobj``. One that depends on time is a function
    ``t -> operator``, a ``QobjEvo``, or a list ``[A, [B, f], ...]`` for A + f(t) B + ...

    Args:
        hamiltonian: H, or None for zero.
        jumps: The operators L_k, each including the square root of its rate.

    Attributes:
        dim: The number of levels, D.
        channels: The number of jump operators.
        functions: The operators that depend on time, by name.
        is_constant: Whether no operator depends on time.
    """

    def __init__(self, hamiltonian: OperatorLike, jumps: Iterable[OperatorLike] = ()) -> None:
        listed = [jumps] if is_term(jumps) else operator_list(jumps, "jumps")
        given = {f"jumps[{index}]": jump for index, jump in enumerate(listed)}
        if hamiltonian is not None or not given:
            given = {"hamiltonian": hamiltonian} | given
        self.functions: dict[str, Function] = {}
        self._fixed: dict[str, Matrix] = {}
        size = None
        for name, value in given.items():
            function = as_function_of_time(value, name)
            self._fixed[name] = _checked(value if function is None else function(0.0), name, size)
            size = self._fixed[name].shape[0]
            if function is not None and not is_steady(function):
                self.functions[name] = function
        if hamiltonian is None:
            self._fixed = {"hamiltonian": 0 * self._fixed["jumps[0]"]} | self._fixed
        self.dim: int = self._fixed["hamiltonian"].shape[0]
        self.channels = len(self._fixed) - 1
        self.is_constant = not self.functions

    def at(self, time: float) -> Operators:
        """The operators at one time: ``.hamiltonian`` and ``.jumps``."""
        current = {
            name: _checked(function(time), f"{name}(t={time:g})", self.dim)
            for name, function in self.functions.items()
        }
        hamiltonian, *jumps = (self._fixed | current).values()
        return Operators(hamiltonian, tuple(jumps))

    def constant_operators(self, purpose: str) -> Operators:
        if not self.is_constant:
            raise InputError(
                f"{purpose} needs constant operators, but {next(iter(self.functions))} depends "
                "on time. A rotating frame may remove that."
            )
        return self.at(0.0)

    def efficiencies(self, efficiency: ArrayLike) -> Array:
        """One detection efficiency for each jump operator."""
        if not self.channels:
            raise InputError("A monitored system needs a jump operator, but jumps is empty.")
        values = checks.numeric_array(efficiency, "efficiency", real=True)
        if values.shape not in ((), (self.channels,)) or values.min() < 0 or values.max() > 1:
            raise InputError(
                "efficiency must be a number from 0 to 1, or one for each of the "
                f"{self.channels} jump operators, but is {efficiency!r}."
            )
        return np.broadcast_to(values, self.channels)

    def discretize(
        self,
        dt: float,
        *,
        order: int | None = None,
        efficiency: ArrayLike = 1.0,
        max_count: int | None = None,
        initial: OperatorLike = None,
        alphabet: Iterable[Label] | None = None,
    ) -> QuantumModel:
        """The process of detector clicks, in bins of width ``dt``.

        Symbol 0 is a bin without a click, and symbol k one in which detector k clicked first.

        Args:
            dt: The width of a bin.
            order: By default the model is exact at any ``dt``. Orders 1 and 2 allow that many
                jumps per bin, have errors of O(dt^order), and make smaller circuits.
            efficiency: The chance that a jump is detected, for all jump operators or for each.
                One with efficiency 0 has no detector, and so no symbol.
            max_count: If given, the symbol is the number of clicks in all detectors together,
                and the last symbol stands for ``max_count`` or more.
            initial: The state at the start. The default is the stationary one.
            alphabet: The labels of the symbols.
        """
        operators = self.constant_operators("discretize")
        kraus = click_model(operators, self.efficiencies(efficiency), dt, order, max_count)
        start = None if initial is None else checked_state(initial, self.dim, "initial")
        return QuantumModel(kraus, start, alphabet)

    def __repr__(self) -> str:
        return f"Lindbladian(dim={self.dim}, channels={self.channels}, constant={self.is_constant})"


def check_system(system: object, kind: type = Lindbladian) -> None:
    if not isinstance(system, kind):
        raise InputError(
            f"system must be of type {kind.__name__}, but is of type {type(system).__name__}."
        )


def _checked(value: OperatorLike, name: str, size: int | None) -> Matrix:
    matrix = as_matrix(value, name, size)
    if name.startswith("hamiltonian"):
        check_hermitian(matrix, name)
    return matrix
