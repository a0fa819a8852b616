"""A source's own forecasts along sampled pasts: a far less noisy lesson than its symbols.

Sampled symbols leave an error of (parameters / 2 symbols) in a fit's KL rate, which is often more
than the rate itself. With forecasts, the error shrinks together with the rate.
"""

import numpy as np
from scipy.special import entr, rel_entr

from qcircsim.exact.sampling import sample_indices
from qcircsim.learning.learner import Score
from qcircsim.linalg.matrices import psd_factor
from qcircsim.metrics.monte_carlo import forecast_table
from qcircsim.models.model import Model
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

LANES = 32
# Keeps the loss and its gradient finite where a model gives a symbol no chance.
FLOOR = 1e-30


class Forecasts:
    """About ``symbols`` pasts, in lanes that are scored side by side.

    The first steps of a lane do not count, so that a model can forget its start.
    """

    def __init__(self, source: Model, symbols: int, rng: np.random.Generator) -> None:
        self._burn_in = int(np.clip(2 * source.memory_dim, 32, 1024))
        lanes = int(np.clip(symbols // (6 * self._burn_in), 8, 2 * LANES)) // 8 * 8
        steps = self._burn_in + max(symbols // lanes, 2 * self._burn_in)
        source = _settled(source, rng)
        # The source has a head start, or a model could learn to count on where it began.
        sequences = sample_indices(source, self._burn_in + steps, lanes, rng)
        self._sequences = np.ascontiguousarray(sequences[:, self._burn_in :])
        self._truth = self._forecasts(source, sequences)[:, self._burn_in :]
        self.size, self.symbols = lanes * (steps - self._burn_in), len(source.alphabet)
        self.frequencies = np.maximum(self._truth.mean(axis=(0, 1)), 1e-9)
        self._entropy = entr(self._truth).sum()
        self._observed = np.ascontiguousarray(self._sequences.T, np.int64)
        self._targets = np.zeros((steps, self.symbols, lanes))
        self._targets[self._burn_in :] = self._truth.transpose(1, 2, 0)

    def divergences(self, model: Model) -> Array:
        """The model's KL rate, as each lane estimates it."""
        return (
            rel_entr(self._truth, self._forecasts(model, self._sequences) + FLOOR)
            .sum(axis=2)
            .mean(axis=1)
        )

    def score(self, matrices: Array, start: Array, effect: Array | None) -> Score:
        """Its value is minus the KL divergence, summed over the pasts."""
        stack, weights = (
            matrices.reshape(-1, matrices.shape[2]),
            np.zeros(0) if effect is None else effect,
        )
        chances = np.full(self._targets.shape, FLOOR)
        by_stack, by_starts = np.zeros(stack.shape), np.zeros((start.size, chances.shape[2]))
        model = np.ascontiguousarray(stack), start[0].copy(), weights
        _cross_entropy(*model, self._observed, self._targets, chances, by_stack, by_starts)
        value = np.vdot(self._targets, np.log(chances)) + self._entropy
        return Score(value, by_stack.reshape(matrices.shape), by_starts.sum(axis=1)[None])

    def _forecasts(self, model: Model, sequences: Array) -> Array:
        table = forecast_table(model, sequences, model.alphabet)
        return np.maximum(table[:, self._burn_in :], 0)


def _settled(source: Model, rng: np.random.Generator) -> Model:
    """From its stationary state or, since that is D times faster to follow, a vector like it."""
    if not isinstance(source, QuantumModel) or source.kraus_rank > 1:
        return source.starting_from(None)
    factor = psd_factor(source.stationary)
    vector = factor @ rng.choice([-1, 1], factor.shape[1])
    return source.starting_from(vector / np.linalg.norm(vector))


@kernel
def _cross_entropy(
    stack: Array,
    start: Array,
    effect: Array,
    observed: Array,
    targets: Array,
    chances: Array,
    by_stack: Array,
    back: Array,
) -> None:
    """Add up the chances q, and the gradients of sum(targets ln q) by the stack and the starts."""
    steps, symbols, lanes = targets.shape
    width, linear = len(start), len(effect) > 0
    states = np.zeros((steps + 1, width, lanes))
    images = np.empty((steps, symbols * width, lanes))
    taken = np.empty(targets.shape)
    for i in range(width):
        states[0, i] = start[i]
    for t in range(steps):
        image, following = images[t], states[t + 1]
        np.dot(stack, states[t], image)
        for x in range(symbols):
            chance, scale = chances[t, x], taken[t, x]
            for i in range(width):
                row = image[x * width + i]
                for lane in range(lanes):
                    chance[lane] += row[lane] * (effect[i] if linear else row[lane])
            for lane in range(lanes):
                chance[lane] = max(chance[lane], FLOOR)
                norm = chance[lane] if linear else np.sqrt(chance[lane])
                scale[lane] = (observed[t, lane] == x) / norm
            for i in range(width):
                row = image[x * width + i]
                for lane in range(lanes):
                    following[i, lane] += scale[lane] * row[lane]

    term, along, pull = np.empty(stack.shape), np.empty(lanes), np.empty(lanes)
    for t in range(steps - 1, -1, -1):
        # Each image is overwritten by the gradient with respect to it.
        image, following = images[t], states[t + 1]
        along[:] = 0
        for i in range(width):
            for lane in range(lanes):
                along[lane] += following[i, lane] * back[i, lane]
        for x in range(symbols):
            scale = taken[t, x]
            for lane in range(lanes):
                gain = (1 if linear else 2) * targets[t, x, lane]
                pull[lane] = (gain - (observed[t, lane] == x) * along[lane]) / chances[t, x, lane]
            for i in range(width):
                row = image[x * width + i]
                for lane in range(lanes):
                    slope = effect[i] if linear else row[lane]
                    row[lane] = pull[lane] * slope + scale[lane] * back[i, lane]
        np.dot(image, states[t].T, term)
        by_stack += term
        np.dot(stack.T, image, back)
