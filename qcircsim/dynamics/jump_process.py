"""Classical Markov jump processes."""

import reprlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import shortest_path

from qcircsim.dynamics.detectors import over_one_bin, readout_table, watched_generator
from qcircsim.models import checks
from qcircsim.models.alphabet import Label, checked_labels, plain_label, sorted_labels
from qcircsim.models.hmm import HMM
from qcircsim.support import limits
from qcircsim.support.arguments import Array, positive
from qcircsim.support.errors import InputError


class JumpProcess:
    """dp / dt = Q p, where Q[new, old] is the rate of jumps from ``old`` to ``new``.

    Args:
        generator: Q. Its diagonal is either all zero, or makes each column sum to 0.
        states: The names of the states.
    """

    def __init__(self, generator: ArrayLike, *, states: Iterable[Label] | None = None) -> None:
        matrix = checks.numeric_array(generator, "generator", real=True)
        checks.check_tensor_shape(matrix, "generator", {2: "[new, old]"})
        self.states = checked_labels(states, len(matrix), "states")
        rates = matrix - np.diag(np.diag(matrix))
        advice = "Only the diagonal may be."
        checks.refuse_entries(matrix, rates < 0, "generator", "have no negative rate", advice)
        exits = rates.sum(axis=0)
        balanced = np.isclose(-np.diag(matrix), exits, rtol=1e-3, atol=0)
        if np.diag(matrix).any() and not balanced.all():
            state = balanced.argmin()
            transposed = np.allclose(-np.diag(matrix), rates.sum(axis=1), rtol=1e-3, atol=0)
            raise InputError(
                "generator must have columns that sum to 0, but that of state "
                f"{self.states[state]!r} sums to {matrix[:, state].sum():.6g}."
                + " It looks transposed: it is indexed [new, old]."
                * transposed
            )
        self.generator = checks.read_only(rates - np.diag(exits))

    def discretize(
        self,
        dt: float,
        *,
        labels: Iterable[Label] | None = None,
        watched: ArrayLike | None = None,
        max_count: int | None = None,
        initial: ArrayLike | None = None,
    ) -> HMM:
        """The exact process of what is observed every ``dt``: by default, the state.

        Args:
            dt: The time between two symbols.
            labels: The symbol that each state shows. States that look alike share one.
            watched: If given, clicks are observed instead, with the symbols of
                `Lindbladian.discretize`. These are the rates of the jumps that click,
                ``[new, old]`` or ``[detector, new, old]``. Diagonal ones click without a jump.
            max_count: With ``watched``, count the clicks in a bin, up to this many.
            initial: A distribution over the states. The default is the stationary one.
        """
        dt = positive("dt", dt)
        if watched is None:
            if max_count is not None:
                raise InputError("max_count counts clicks, so watched must say which jumps click.")
            alphabet, shows = self._displays(labels)
            transitions = shows[:, :, None] * _transition_matrix(self.generator, dt)
            return HMM(transitions, initial, alphabet, states=self.states)
        if labels is not None:
            raise InputError("Either labels or watched says what is observed, but both are given.")
        clicks, size = self._checked_clicks(watched), len(self.states)
        table = readout_table(len(clicks), max_count)
        joint = watched_generator(self.generator - clicks.sum(axis=0), clicks, table)
        transitions = _transition_matrix(joint, dt)[:, :size].reshape(-1, size, size)
        return HMM(transitions, initial, states=self.states)

    def _displays(self, labels: Iterable[Label] | None) -> tuple[tuple[Label, ...], Array]:
        """The alphabet, and whether each symbol is shown in each state."""
        given = self.states if labels is None else labels
        shown = [plain_label(label, "labels") for label in given]
        if len(shown) != len(self.states):
            raise InputError(
                f"labels must have one label for each of the {len(self.states)} states, but has "
                f"{len(shown)}."
            )
        alphabet = self.states if labels is None else sorted_labels(shown)
        limits.TENSOR.check("The model", len(alphabet) * self.generator.size)
        return alphabet, np.array([[str(x) == str(label) for label in shown] for x in alphabet])

    def _checked_clicks(self, watched: ArrayLike) -> Array:
        clicks = checks.numeric_array(watched, "watched", real=True)
        if np.asarray(watched).dtype == bool:
            raise InputError("watched must hold rates, but is a mask. Multiply it by the rates.")
        if clicks.ndim not in (2, 3) or clicks.shape[-2:] != self.generator.shape:
            raise InputError(
                f"watched must be one or more matrices of shape {self.generator.shape}, but has "
                f"shape {clicks.shape}."
            )
        checks.refuse_entries(clicks, clicks < 0, "watched", "not be negative", "It holds rates.")
        clicks = clicks.reshape(-1, *self.generator.shape)
        total = clicks.sum(axis=0)
        excess = (total > self.generator * (1 + 1e-12)) & ~np.eye(len(total), dtype=bool)
        advice = "It may be transposed."
        checks.refuse_entries(total, excess, "watched", "not exceed the process's rates", advice)
        return clicks

    def __repr__(self) -> str:
        return f"JumpProcess(states={reprlib.repr(self.states)})"


def _transition_matrix(generator: Array, dt: float) -> Array:
    """exp(Q dt). Round-off must not make an impossible transition possible."""
    reachable = np.isfinite(shortest_path(generator > 0, unweighted=True))
    matrix = np.maximum(over_one_bin(generator, dt), 0) * reachable
    return matrix / matrix.sum(axis=0)
