"""The Markov chain of what an observer can believe about models' memories.

Many processes lead an observer to only finitely many beliefs, or to others with negligible
probability. Averages over all pasts are then sums over this chain, with no sampling.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import spsolve

from qcircsim.exact.evolution import aligned_tensor, branch, resolution, weights
from qcircsim.exact.reduction import cheapest_form
from qcircsim.models.alphabet import Alphabet
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array

MAX_BELIEFS = 4096
MAX_ENTRIES = 2**24
MAX_FLOPS = 2e10
RAREST_WORD = 1e-100
# A quantum state after a rarer word than this may be mostly round-off.
TRUSTED_WORD = 1e-9
# The chain counts as complete if it loses less than this probability per step.
NEGLIGIBLE_LOSS = 1e-12


@dataclass(frozen=True)
class BeliefChain:
    """Beliefs while watching the first model's output. Belief 0 is the initial one.

    Attributes:
        forecasts: ``[model, belief, x]`` is that model's probability of the next symbol.
        matrix: The chain's transitions, or None if it visits too many beliefs to list.
        forbidden: Whether the first model emits a word that another cannot.
    """

    forecasts: Array
    matrix: scipy.sparse.csr_array | None = None
    forbidden: bool = False

    @property
    def start(self) -> Array:
        return np.eye(1, self.forecasts.shape[1])[0]


def belief_chain(models: list[Model], alphabet: Alphabet) -> BeliefChain:
    """Explore the beliefs breadth first, from the models' initial states."""
    models = [cheapest_form(model) for model in models]
    tensors = [aligned_tensor(model, alphabet) for model in models]
    trusted = TRUSTED_WORD if any(tensor.ndim == 4 for tensor in tensors) else -1.0
    entries = len(alphabet) * sum(model.initial.size for model in models)
    flops = sum(tensor.size * tensor.shape[-1] ** (tensor.ndim - 3) for tensor in tensors)
    capacity = int(min(MAX_BELIEFS, MAX_ENTRIES / entries, MAX_FLOPS / flops))

    frontier, word_chances = [model.initial[None] for model in models], np.ones(1)
    known = {_keys(frontier)[0]: 0}
    forecasts, successors = [], []
    while len(word_chances):
        images = [branch(*pair) for pair in zip(tensors, frontier, strict=True)]
        chances = np.array([_chances(*pair) for pair in zip(tensors, images, strict=True)])
        forecasts.append(chances)
        extended = word_chances[:, None] * chances[0]
        allowed = chances.all(axis=0)
        if ((chances[0] > 0) & ~allowed & (extended > trusted)).any():
            return BeliefChain(np.hstack(forecasts), forbidden=True)

        children = [
            (image[allowed].T / chance[allowed]).T
            for image, chance in zip(images, chances, strict=True)
        ]
        targets, fresh = [], []
        word_chances = extended[allowed]
        for child, key in enumerate(_keys(children)):
            if key not in known and len(known) < capacity and word_chances[child] > RAREST_WORD:
                known[key] = len(known)
                fresh.append(child)
            targets.append(known.get(key, -1))
        successors.append(np.full(allowed.shape, -1))
        successors[-1][allowed] = targets
        frontier, word_chances = [states[fresh] for states in children], word_chances[fresh]

    table = np.hstack(forecasts)
    return BeliefChain(table, _closed_chain(table[0], np.vstack(successors)))


def _chances(tensor: Array, images: Array) -> Array:
    chances = weights(tensor, images)
    return (
        chances if tensor.ndim == 3 else np.where(chances > resolution(tensor, 1e-12), chances, 0)
    )


def _keys(batches: list[Array]) -> list[bytes]:
    """Equal for beliefs that agree to ten digits: of each probability, or of the whole matrix."""
    parts = [
        (np.ascontiguousarray(states).view(np.int64) + 2**18) >> 19
        if states.ndim == 2
        else np.rint(np.hstack([states.real, states.imag]) * 2.0**33).astype(np.int64)
        for states in batches
    ]
    return [b"".join(row.tobytes() for row in rows) for rows in zip(*parts, strict=True)]


def _closed_chain(chances: Array, successors: Array) -> scipy.sparse.csr_array | None:
    """The transition matrix, unless the moves to unlisted beliefs (-1) matter."""
    size = len(chances)
    totals = chances.sum(axis=1, keepdims=True)
    chances = chances / np.where(totals > 0, totals, 1)
    source, symbol = np.nonzero(successors >= 0)
    edges = (chances[source, symbol], (successors[source, symbol], source))
    matrix = scipy.sparse.csr_array(edges, (size, size))
    loss = np.sum(chances, axis=1, where=successors < 0) + (totals[:, 0] == 0)
    if loss.any():
        # The expected visits over a horizon of a million steps.
        discounted = scipy.sparse.eye_array(size, format="csr") - (1 - 1e-6) * matrix
        if 1e-6 * loss @ np.atleast_1d(spsolve(discounted, np.eye(1, size)[0])) > NEGLIGIBLE_LOSS:
            return None
    return matrix + scipy.sparse.csr_array((loss, (np.zeros(size, int), range(size))), matrix.shape)
