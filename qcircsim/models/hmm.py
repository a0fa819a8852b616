"""Edge-emitting hidden Markov models."""

import reprlib
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.linalg.markov import closed_classes, long_run_distribution
from qcircsim.models import checks
from qcircsim.models.alphabet import Alphabet, Label, checked_labels
from qcircsim.models.base import BaseModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.support.text import aligned, counted

SHOWN_EDGES = 16


class HMM(BaseModel):
    """T[x, new, old] = P(symbol x, next state new | state old), Eq. 1.

    Args:
        transitions: The tensor T. Probabilities rounded to three or more decimals are renormalized.
        initial: A distribution over the states. The default is the stationary one.
        alphabet: The labels of the symbols. The default is ``0 .. d-1``.
        states: The names of the states, for messages and files.
    """

    transitions: Array
    states: Alphabet

    def __init__(
        self,
        transitions: ArrayLike,
        initial: ArrayLike | None = None,
        alphabet: Iterable[Label] | None = None,
        *,
        states: Iterable[Label] | None = None,
    ) -> None:
        tensor = checks.probability_array(transitions, "transitions")
        checks.check_tensor_shape(tensor, "transitions", {3: "[symbol, new, old]"})
        self._set(
            alphabet=checked_labels(alphabet, len(tensor), "alphabet"),
            states=checked_labels(states, tensor.shape[1], "states"),
        )
        self._set(transitions=_stochastic(tensor, "transitions", self.states))
        self._start(initial)

    @classmethod
    def from_matrices(
        cls,
        transition: ArrayLike,
        emission: ArrayLike,
        *,
        initial: ArrayLike | None = None,
        alphabet: Iterable[Label] | None = None,
        states: Iterable[Label] | None = None,
    ) -> "HMM":
        """T[x, new, old] = transition[new, old] emission[x, old]: emit, then move."""
        moves = checks.probability_array(transition, "transition")
        checks.check_tensor_shape(moves, "transition", {2: "[new, old]"})
        emits = checks.probability_array(emission, "emission")
        if emits.ndim != 2 or emits.shape[1] != len(moves):
            raise InputError(
                f"emission must be indexed [symbol, state], with {len(moves)} columns, but has "
                f"shape {emits.shape}. It may be transposed."
            )
        limits.TENSOR.check("The model", len(emits) * moves.size)
        names = checked_labels(states, len(moves), "states")
        moves, emits = (
            _stochastic(moves, "transition", names),
            _stochastic(emits, "emission", names),
        )
        return cls(emits[:, None, :] * moves, initial, alphabet, states=names)

    @property
    def tensor(self) -> Array:
        return self.transitions

    @cached_property
    def transition_matrix(self) -> Array:
        """J[new, old], the chain of the hidden states."""
        return checks.read_only(self.transitions.sum(axis=0))

    @cached_property
    def emission_matrix(self) -> Array:
        """E[x, old], the probability of each symbol in each state."""
        return checks.read_only(self.transitions.sum(axis=1))

    @cached_property
    def is_unifilar(self) -> bool:
        """Whether a state and a symbol determine the next state, Eq. 7."""
        return bool(np.count_nonzero(self.transitions, axis=1).max() <= 1)

    def __str__(self) -> str:
        outgoing = self.transitions.transpose(2, 0, 1)
        edges = np.argwhere(outgoing)
        rows = [
            (self.states[old], self.alphabet[x], self.states[new], f"{outgoing[old, x, new]:.4g}")
            for old, x, new in edges[:SHOWN_EDGES]
        ]
        rest = f"\nand {counted(len(edges) - len(rows), 'more edge')}" * (len(edges) > len(rows))
        return f"{self!r}\n{aligned([('from', 'symbol', 'to', 'probability'), *rows])}{rest}"

    def _checked_state(self, state: ArrayLike) -> Array:
        return checks.distribution(state, "initial", self.memory_dim)

    def _unique_stationary_state(self) -> Array:
        classes = closed_classes(self.transition_matrix)
        if len(classes) > 1:
            names = [[self.states[state] for state in states] for states in classes]
            raise InputError(
                f"initial is required, because the process has {len(classes)} closed classes of "
                f"states, {reprlib.repr(names)}, and so no unique stationary state."
            )
        return long_run_distribution(self.transition_matrix, np.ones(self.memory_dim))

    def _long_run_state(self) -> Array:
        return long_run_distribution(self.transition_matrix, self.initial)


def _stochastic(array: Array, name: str, states: Alphabet) -> Array:
    """Renormalize over all axes but the last, which is the state that is left."""

    def explain(state: int, total: float) -> str:
        rows = array.swapaxes(-1, -2).reshape(-1, array.shape[-2])
        if checks.sums_to_one(rows).all():
            cause = "It looks transposed: the state that is left goes on the last axis."
        elif total == 0:
            cause = "Every state needs a transition that leaves it."
        elif abs(total - 100) < 1:
            cause = "These look like percentages."
        else:
            cause = "An entry may be missing, mistyped, or rounded to fewer than three decimals."
        return (
            f"{name} must sum to 1 for each state, but the probabilities out of state "
            f"{states[state]!r} sum to {total:.6g}. {cause}"
        )

    return checks.renormalized(array.reshape(-1, len(states)), explain).reshape(array.shape)
