"""What the two kinds of model share."""

import copy
import hashlib
import reprlib
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.models.alphabet import Alphabet
from qcircsim.models.checks import read_only
from qcircsim.support.arguments import Array
from qcircsim.support.text import ShownAsText


class BaseModel(ShownAsText, ABC):
    """An immutable generator of a stochastic process.

    Attributes:
        alphabet: The labels of the symbols.
        initial: The memory's state before the first symbol.
    """

    alphabet: Alphabet
    initial: Array

    @property
    @abstractmethod
    def tensor(self) -> Array:
        """The array that defines the dynamics, with the symbol on its first axis."""

    @abstractmethod
    def _checked_state(self, state: ArrayLike) -> Array: ...

    @abstractmethod
    def _unique_stationary_state(self) -> Array: ...

    @abstractmethod
    def _long_run_state(self) -> Array: ...

    @property
    def memory_dim(self) -> int:
        """The number of memory states or levels, D."""
        return self.tensor.shape[-1]

    @cached_property
    def stationary(self) -> Array:
        """The memory's long-run average state, from ``initial``."""
        return read_only(self._long_run_state())

    @property
    def starts_stationary(self) -> bool:
        return bool(np.abs(self.initial - self.stationary).max() < 1e-12)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the dynamics, the initial state and the alphabet."""
        digest = hashlib.sha256(repr((self.tensor.shape, self.alphabet)).encode())
        for array in (self.tensor, self.initial):
            # Neither a complex type nor the sign of a zero makes a difference.
            plain = (array if array.imag.any() else array.real) + 0.0
            digest.update(np.ascontiguousarray(plain).data)
        return digest.hexdigest()

    def starting_from(self, initial: ArrayLike | None) -> Self:
        """The same dynamics from another state, or for None from the stationary state."""
        model = copy.copy(self)
        vars(model).pop("fingerprint", None)
        if initial is None:
            model._set(initial=self.stationary, stationary=self.stationary)
        else:
            vars(model).pop("stationary", None)
            model._set(initial=self._checked_state(initial))
        return model

    def _start(self, initial: ArrayLike | None) -> None:
        if initial is None:
            state = self._unique_stationary_state()
            self._set(initial=state, stationary=state)
        else:
            self._set(initial=self._checked_state(initial))

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            vars(self)[name] = read_only(value) if isinstance(value, np.ndarray) else value

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._set(**fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A model is immutable, so {name} cannot be set.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseModel) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        alphabet = reprlib.repr(self.alphabet)
        return f"{type(self).__name__}(memory_dim={self.memory_dim}, alphabet={alphabet})"
