"""Baum-Welch for edge-emitting and state-emitting HMMs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qcircsim.learning.corpus import Corpus
from qcircsim.learning.learner import Observer, Parameters
from qcircsim.linalg.matrices import padded
from qcircsim.models.alphabet import Alphabet
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array


@dataclass(frozen=True)
class ClassicalLearner:
    """The prior is a Dirichlet law around the memoryless model."""

    memory_dim: int
    state_emitting: bool = False

    def starts(
        self, informed: list[Model], lesson: Corpus, count: int, rng: np.random.Generator
    ) -> Iterator[Parameters]:
        size = self.memory_dim
        for number in range(count):
            # Sparse and dense draws fail on different data.
            tensor = (
                rng.gamma((0.1, 0.4, 1.0)[number % 3], size=(lesson.symbols, size, size)) + 1e-3
            )
            tensor *= np.sqrt(lesson.frequencies)[:, None, None]
            tensor /= tensor.sum(axis=(0, 1))
            if number < len(informed):
                tensor = 0.1 * tensor + padded(informed[number].tensor, tensor.shape)
            elif number % 4 == 3:
                # Slowly changing regimes are hard to reach from states that mix at once.
                tensor = 0.1 * tensor + tensor.sum(axis=1)[:, None] * np.eye(size)
            yield self._normalized(tensor, np.ones(size))

    def from_model(self, model: Model, rng: np.random.Generator) -> Parameters:
        shape = (len(model.alphabet), self.memory_dim, self.memory_dim)
        # EM never moves a zero, and cannot start from a model that forbids the data.
        noise = 1e-12 if model.memory_dim == self.memory_dim else 1e-2 / self.memory_dim
        tensor = padded(model.tensor, shape) + noise * rng.uniform(0.1, 1, shape)
        return self._normalized(tensor, padded(model.initial, shape[2:]) + noise)

    def shaken(self, point: Parameters, lesson: Corpus, rng: np.random.Generator) -> Parameters:
        """Merge two states that behave alike, and use the freed one to split a busy state."""
        tensor, start = (array.copy() for array in point)
        if self.memory_dim < 3:
            return self._normalized(
                tensor + rng.gamma(0.3, size=tensor.shape) / tensor[..., 0].size, start
            )
        visits = self._counts(point, lesson)[1].sum(axis=(0, 1)) + 1e-9
        roots = np.sqrt(np.tensordot(tensor.sum(axis=1), tensor, (1, 1)).reshape(-1, len(visits)))
        loss = (1 - roots.T @ roots) / np.add.outer(1 / visits, 1 / visits)
        first, second = np.triu_indices(len(visits), 1)
        pair = np.argsort(loss[first, second])[min(rng.geometric(0.5), len(first)) - 1]
        kept, freed = first[pair], second[pair]
        tensor *= visits
        for array in (tensor.T, tensor.swapaxes(0, 1), start, visits):
            array[kept] += array[freed]
            array[freed] = 0
        busy = rng.choice(len(visits), p=visits / visits.sum())
        tensor[..., freed] = tensor[..., busy]
        tensor[..., [busy, freed]] *= rng.uniform(0.3, 1, (*tensor.shape[:2], 2))
        for array in (tensor.swapaxes(0, 1), start[:, None]):
            array[freed] = array[busy] * rng.uniform(0.05, 0.95, array[busy].shape)
            array[busy] -= array[freed]
        return self._normalized(
            tensor / tensor.sum(axis=(0, 1)) + 1e-2 / tensor[..., 0].size, start + 1e-3
        )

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
                point, loss, update, stretch = (
                    trial,
                    trial_loss,
                    trial_update,
                    min(1.5 * stretch, 40),
                )
            elif stretch == 1:
                return
            else:
                point, stretch = update, 1.0
                loss, update = self.step(point, lesson, strength)

    def step(self, point: Parameters, lesson: Corpus, strength: float) -> tuple[float, Parameters]:
        """The point's loss, and the point after one iteration of Baum-Welch."""
        tensor, start = point
        likelihood, edges, starts = self._counts(point, lesson)
        prior = strength / self.memory_dim * lesson.frequencies[:, None, None]
        start_prior = min(strength, 1) / self.memory_dim
        value = likelihood + np.sum(prior * np.log(tensor)) + start_prior * np.log(start).sum()
        return -value / lesson.size, self._normalized(edges + prior, starts + start_prior)

    def model(self, point: Parameters, alphabet: Alphabet) -> HMM:
        return HMM(*point, alphabet)

    def _counts(self, point: Parameters, lesson: Corpus) -> tuple[float, Array, Array]:
        """The log-likelihood, and the expected uses of each edge and of each start."""
        tensor, start = point
        score = lesson.score(tensor, start[None], np.ones(len(start)))
        return score.value, tensor * score.matrices, start * score.start[0]

    def _normalized(self, tensor: Array, start: Array) -> Parameters:
        tensor, start = np.maximum(tensor, 1e-30), np.maximum(start, 1e-30)
        if self.state_emitting:
            tensor = tensor.sum(axis=1, keepdims=True) * tensor.sum(axis=0)
        return tensor / tensor.sum(axis=(0, 1)), start / start.sum()
