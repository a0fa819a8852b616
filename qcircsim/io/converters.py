"""HMMs from and to those of hmmlearn, sofic and emic."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from qcircsim.io.edges import from_edges
from qcircsim.models.alphabet import Label, plain_label, sorted_labels
from qcircsim.models.hmm import HMM
from qcircsim.models.model import check_model
from qcircsim.support import limits
from qcircsim.support.errors import InputError
from qcircsim.support.extras import optional


def from_hmmlearn(model: Any, *, alphabet: Iterable[Label] | None = None) -> HMM:
    """A fitted ``CategoricalHMM``, with its start distribution."""
    _require(model, "emissionprob_", "a fitted CategoricalHMM of hmmlearn")
    if getattr(model, "n_trials", 1) != 1:
        raise InputError("model must be a CategoricalHMM, but emits counts of several trials.")
    moves, emits = np.transpose(model.transmat_), np.transpose(model.emissionprob_)
    return HMM.from_matrices(moves, emits, initial=model.startprob_, alphabet=alphabet)


def to_hmmlearn(hmm: HMM) -> Any:
    """A ``CategoricalHMM`` with the same output, whose symbol i is ``hmm.alphabet[i]``.

    hmmlearn emits from states. Unless T = J E, each of its states is a pair of a symbol and the
    state that it leads to.
    """
    check_model(hmm, "hmm", HMM)
    start, moves, emits = hmm.initial, hmm.transition_matrix, hmm.emission_matrix
    if np.abs(emits[:, None] * moves - hmm.transitions).max() > 1e-14:
        symbol, state = np.nonzero(hmm.transitions.any(axis=2))
        limits.TENSOR.check("The state-emitting form", len(state) ** 2)
        entering = hmm.transitions[symbol, state]
        start, moves = entering @ start, entering[:, state]
        emits = np.equal.outer(range(len(emits)), symbol).astype(float)
    model = optional("hmmlearn.hmm", "hmmlearn").CategoricalHMM(
        len(start), n_features=len(emits), init_params=""
    )
    model.startprob_, model.transmat_, model.emissionprob_ = (
        array.T.copy() for array in (start, moves, emits)
    )
    return model


def from_sofic(machine: Any) -> HMM:
    """An epsilon-machine or any other HMM of sofic, with its initial distribution."""
    _require(machine, "to_mealy", "a hidden Markov model of sofic")
    mealy = machine.to_mealy()
    edges = [
        (each.source, each.data["emission"], each.target, each.data["prob"])
        for each in mealy.transitions()
    ]
    return _from_graph(edges, mealy.initial_distribution, mealy.observation_alphabet)


def from_emic(machine: Any) -> HMM:
    """An epsilon-machine of emic, or an inference's result, in its stationary state."""
    machine = getattr(machine, "machine", machine)
    _require(machine, "start_state", "an EpsilonMachine of emic")
    edges = [
        (state.id, each.symbol, each.target, each.probability)
        for state in machine.states
        for each in state.transitions
    ]
    weights = {state.id: machine.stationary_distribution[state.id] for state in machine.states}
    return _from_graph(edges, weights, machine.alphabet).starting_from(None)


def _from_graph(
    edges: list[tuple[Any, Any, Any, float]], initial: Mapping[Any, float], alphabet: Iterable[Any]
) -> HMM:
    """Parallel edges add up. States are sorted by name, since both packages keep them in sets."""
    merged: dict[tuple[str, Label, str], float] = {}
    for old, symbol, new, probability in sorted(edges, key=repr):
        key = str(old), plain_label(symbol, "machine"), str(new)
        merged[key] = merged.get(key, 0.0) + float(probability)
    start = {str(state): float(weight) for state, weight in initial.items()}
    labels = sorted_labels(
        [*(plain_label(x, "machine") for x in alphabet), *(k[1] for k in merged)]
    )
    rows = [[*key, probability] for key, probability in merged.items()]
    return from_edges(rows, start or None, list(labels), None)


def _require(value: object, attribute: str, required: str) -> None:
    if not hasattr(value, attribute):
        raise InputError(f"The model must be {required}, but is of type {type(value).__name__}.")
