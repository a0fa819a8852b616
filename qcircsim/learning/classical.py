"""Baum-Welch for edge-emitting and state-emitting HMMs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from qcircsim.learning import merging
from qcircsim.learning.corpus import Corpus
from qcircsim.learning.learner import Observer, Parameters
from qcircsim.linalg.matrices import padded
from qcircsim.models.alphabet import Alphabet
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array

# The start that is merged down from a larger model is worth its cost in a field of this size.
LARGE_FIELD = 8
MAX_EXTRA_STATES = 16
MERGES_TRIED = 4


@dataclass(frozen=True)
class ClassicalLearner:
    """The prior is a Dirichlet law around the memoryless model."""

    memory_dim: int
    state_emitting: bool = False

    def starts(
        self, informed: list[Model], lesson: Corpus, count: int, rng: np.random.Generator
    ) -> Iterator[Parameters]:
        for number in range(count):
            # Sparse and dense draws fail on different data.
            tensor = self._random(lesson, (0.1, 0.4, 1.0)[number % 3], rng)
            if number < len(informed):
                tensor = 0.1 * tensor + padded(informed[number].tensor, tensor.shape)
            elif number % LARGE_FIELD == LARGE_FIELD - 2:
                yield self._merged_down(lesson, rng)
                continue
            elif number % 4 == 3:
                # Slowly changing regimes are hard to reach from states that mix at once.
                tensor = 0.1 * tensor + tensor.sum(axis=1)[:, None] * np.eye(self.memory_dim)
            yield self._normalized(tensor, np.ones(self.memory_dim))

    def from_model(self, model: Model, rng: np.random.Generator) -> Parameters:
        shape = (len(model.alphabet), self.memory_dim, self.memory_dim)
        # EM never moves a zero, and cannot start from a model that forbids the data.
        noise = 1e-12 if model.memory_dim == self.memory_dim else 1e-2 / self.memory_dim
        tensor = padded(model.tensor, shape) + noise * rng.uniform(0.1, 1, shape)
        return self._normalized(tensor, padded(model.initial, shape[2:]) + noise)

    def shaken(self, point: Parameters, lesson: Corpus, rng: np.random.Generator) -> Parameters:
        """Merge two states that behave alike, and split a busy one."""
        if self.memory_dim < 3:
            return self._normalized(point[0] + self._random(lesson, 0.3, rng), point[1])
        counts = self._counts(point, lesson)[1]
        pairs = merging.alike_pairs(counts[0])
        pair = pairs[min(rng.geometric(0.5), len(pairs)) - 1]
        tensor, start = self._normalized(*merging.split(merging.merged(counts, *pair), rng))
        return self._normalized(tensor + 1e-2 / tensor[..., 0].size, start + 1e-3)

    def descend(
        self, point: Parameters, lesson: Corpus, strength: float, observe: Observer
    ) -> None:
        """EM, whose steps are stretched for as long as that helps (Salakhutdinov and Roweis)."""
        loss, update = self.step(point, lesson, strength)
        stretch = 1.0
        while observe(point, loss):
            pairs = zip(point, update, strict=True)
            trial = self._normalized(
                *(new * np.clip(new / old, 0.2, 5) ** (stretch - 1) for old, new in pairs)
            )
            trial_loss, trial_update = self.step(trial, lesson, strength)
            if trial_loss <= loss:
                point, loss, update = trial, trial_loss, trial_update
                stretch = min(1.5 * stretch, 40)
            elif stretch == 1:
                return
            else:
                point, stretch = update, 1.0
                loss, update = self.step(point, lesson, strength)

    def step(self, point: Parameters, lesson: Corpus, strength: float) -> tuple[float, Parameters]:
        """The point's loss, and the point after one iteration of Baum-Welch."""
        tensor, start = point
        likelihood, (edges, starts) = self._counts(point, lesson)
        prior = strength / len(start) * lesson.frequencies[:, None, None]
        start_prior = min(strength, 1) / len(start)
        value = likelihood + np.sum(prior * np.log(tensor)) + start_prior * np.log(start).sum()
        return -value / lesson.size, self._normalized(edges + prior, starts + start_prior)

    def model(self, point: Parameters, alphabet: Alphabet) -> HMM:
        return HMM(*point, alphabet)

    def _merged_down(self, lesson: Corpus, rng: np.random.Generator) -> Parameters:
        """With states to spare, EM finds all that the data has. Then the spare ones are merged."""
        size = self.memory_dim + min(self.memory_dim, MAX_EXTRA_STATES)
        tensor = replace(self, memory_dim=size)._random(lesson, 0.4, rng)
        point = self._after(self._normalized(tensor, np.ones(size)), lesson, 60)
        for _ in range(size - self.memory_dim):
            counts = self._counts(point, lesson)[1]
            pairs = merging.alike_pairs(counts[0])[:MERGES_TRIED]
            merges = [self._normalized(*merging.merged(counts, *pair)) for pair in pairs]
            point = min((self.step(each, lesson, 0.3) for each in merges), key=lambda s: s[0])[1]
            point = self._after(point, lesson, 4)
        return point

    def _after(self, point: Parameters, lesson: Corpus, iterations: int) -> Parameters:
        path: list[Parameters] = []

        def observe(latest: Parameters, loss: float) -> bool:
            path.append(latest)
            return len(path) <= iterations

        self.descend(point, lesson, 0.3, observe)
        return path[-1]

    def _random(self, lesson: Corpus, density: float, rng: np.random.Generator) -> Array:
        tensor = rng.gamma(density, size=(lesson.symbols, self.memory_dim, self.memory_dim)) + 1e-3
        tensor *= np.sqrt(lesson.frequencies)[:, None, None]
        return tensor / tensor.sum(axis=(0, 1))

    def _counts(self, point: Parameters, lesson: Corpus) -> tuple[float, Parameters]:
        """The log-likelihood, and the expected uses of each edge and of each start."""
        tensor, start = point
        score = lesson.score(tensor, start[None], np.ones(len(start)))
        return score.value, (tensor * score.matrices, start * score.start[0])

    def _normalized(self, tensor: Array, start: Array) -> Parameters:
        tensor, start = np.maximum(tensor, 1e-30), np.maximum(start, 1e-30)
        if self.state_emitting:
            tensor = tensor.sum(axis=1, keepdims=True) * tensor.sum(axis=0)
        return tensor / tensor.sum(axis=(0, 1)), start / start.sum()
