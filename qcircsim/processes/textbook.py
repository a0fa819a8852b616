"""The standard examples of computational mechanics."""

from collections.abc import Iterable
from numbers import Number

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from qcircsim.models import checks
from qcircsim.models.alphabet import Label
from qcircsim.models.hmm import HMM
from qcircsim.support import limits
from qcircsim.support.arguments import integer, number
from qcircsim.support.errors import InputError


def renewal(waiting_times: int | ArrayLike) -> HMM:
    """A clock whose ticks (1) are separated by independent runs of 0s, Eq. 31.

    Args:
        waiting_times: The probabilities of 0, 1, 2, ... zeros between two ticks, or an integer N
            for the uniform law on ``0 .. N-1``.
    """
    if isinstance(waiting_times, Number):
        period = integer("The period", waiting_times)
        limits.MEMORY.check("The renewal process", period)
        law = np.ones(period)
    else:
        law = np.trim_zeros(checks.distribution(waiting_times, "waiting_times"), "b")
        limits.MEMORY.check("The renewal process", len(law))
    survival = np.cumsum(law[::-1])[::-1]
    transitions = np.zeros((2, len(law), len(law)))
    transitions[0] = np.diag(survival[1:] / survival[:-1], -1)
    transitions[1, 0] = law / survival
    return HMM(transitions)


def biased_coin(p: float = 0.5) -> HMM:
    """Independent symbols, each 1 with probability ``p``."""
    p = number("p", p, 0, 1)
    return _binary_machine("A", [("A", 0, "A", 1 - p), ("A", 1, "A", p)])


def perturbed_coin(p: float = 0.2, q: float | None = None) -> HMM:
    """A coin that flips from 0 to 1 with probability ``p``, and back with ``q`` (default ``p``)."""
    p = number("p", p, 0, 1)
    q = p if q is None else number("q", q, 0, 1)
    edges = [("0", 0, "0", 1 - p), ("0", 1, "1", p), ("1", 0, "0", q), ("1", 1, "1", 1 - q)]
    return _binary_machine("01", edges, initial=[0.5, 0.5] if p == q == 0 else None)


def golden_mean(p: float = 0.5) -> HMM:
    """No two 0s in a row. After a 1, the next symbol is 1 with probability ``p``."""
    p = number("p", p, 0, 1)
    return _binary_machine("AB", [("A", 1, "A", p), ("A", 0, "B", 1 - p), ("B", 1, "A", 1)])


def even(p: float = 0.5) -> HMM:
    """Runs of 1s have even length. Between pairs, a 0 has probability ``p``."""
    p = number("p", p, 0, 1)
    return _binary_machine("AB", [("A", 0, "A", p), ("A", 1, "B", 1 - p), ("B", 1, "A", 1)])


def nemo(p: float = 0.5, q: float = 0.5) -> HMM:
    """The Nemo process, of infinite Markov and cryptic order: 0s cycle through three states."""
    p, q = number("p", p, 0, 1), number("q", q, 0, 1)
    edges = [("A", 1, "A", p), ("A", 0, "B", 1 - p), ("B", 0, "C", 1)]
    return _binary_machine("ABC", [*edges, ("C", 1, "A", q), ("C", 0, "A", 1 - q)])


def simple_nonunifilar_source(p: float = 0.5, q: float = 0.5) -> HMM:
    """Two hidden states, but infinitely many causal states.

    A moves to B with probability ``p``. B returns with probability ``q``, and only that emits 1.
    """
    p, q = number("p", p, 0, 1), number("q", q, 0, 1)
    edges = [("A", 0, "A", 1 - p), ("A", 0, "B", p), ("B", 0, "B", 1 - q), ("B", 1, "A", q)]
    return _binary_machine("AB", edges)


def ising(coupling: float = 1.0, field: float = 0.0, temperature: float = 1.0) -> HMM:
    """The spins along an infinite chain with H = -coupling sum s s' - field sum s.

    Symbol 0 is spin down and 1 is spin up.
    """
    if number("temperature", temperature, 0) == 0:
        raise InputError("temperature must be positive, but is 0.")
    bond, bias = number("coupling", coupling) / temperature, number("field", field) / temperature
    number("coupling / temperature", bond, -150, 150)
    number("field / temperature", bias, -300, 300)
    # The odds of a flip, from the transfer matrix's leading eigenvector, without cancellation.
    tilt = np.arcsinh(np.exp(2 * bond) * np.sinh(bias))
    return perturbed_coin(expit(bias + tilt - 2 * bond), expit(-bias - tilt - 2 * bond))


def markov_chain(
    conditionals: ArrayLike,
    *,
    initial: ArrayLike | None = None,
    alphabet: Iterable[Label] | None = None,
) -> HMM:
    """A Markov chain of any order, with one state for each history.

    Args:
        conditionals: ``conditionals[x1, ..., xk, x] = P(x | x1 ... xk)``, earliest symbol first,
            like the result of `probabilities`. For order 1 its rows sum to 1.
        initial: A distribution over the histories, flattened. The default is stationary.
        alphabet: The labels of the symbols.
    """
    table = checks.probability_array(conditionals, "conditionals")
    if table.size == 0 or len(set(table.shape)) != 1:
        raise InputError(f"conditionals must have shape (d, ..., d), but has shape {table.shape}.")
    symbols = len(table)
    histories = table.size // symbols
    limits.MEMORY.check("The Markov chain", histories)
    limits.TENSOR.check("The Markov chain", symbols * histories**2)

    def explain(history: int, total: float) -> str:
        place = "".join(f"[{x}]" for x in np.unravel_index(history, table.shape[1:]))
        transposed = checks.sums_to_one(table.reshape(symbols, -1)).all()
        return (
            f"conditionals must sum to 1 over the last axis, but conditionals{place} sums to "
            f"{total:.6g}." + " It looks transposed: the next symbol goes last." * bool(transposed)
        )

    emission = checks.renormalized(table.reshape(histories, symbols).T, explain)
    symbol, history = np.indices(emission.shape)
    transitions = np.zeros((symbols, histories, histories))
    transitions[symbol, (history * symbols + symbol) % histories, history] = emission
    return HMM(transitions, initial, alphabet)


def _binary_machine(
    states: str, edges: list[tuple[str, int, str, float]], initial: ArrayLike | None = None
) -> HMM:
    transitions = np.zeros((2, len(states), len(states)))
    for old, symbol, new, probability in edges:
        transitions[symbol, states.index(new), states.index(old)] = probability
    return HMM(transitions, initial, states=states)
