"""Learning Kraus operators by maximum likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.linalg

from qcircsim.learning.learner import Evidence, Observer, Parameters
from qcircsim.learning.quantum_loss import loss_and_gradient
from qcircsim.learning.stiefel import METHODS
from qcircsim.linalg.matrices import dagger, gaussian, nearest_kraus, padded, psd_factor
from qcircsim.models.alphabet import Alphabet
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array

TURNS = (0.15, 1.1)


@dataclass(frozen=True)
class QuantumLearner:
    """Without ``mixed_start`` the start is a vector, which is all that one long sequence needs."""

    memory_dim: int
    kraus_rank: int
    mixed_start: bool
    method: str = "lbfgs"

    @property
    def width(self) -> int:
        """The real numbers in a state: those of a vector, or of a density matrix."""
        return 2 * self.memory_dim if self.kraus_rank == 1 else self.memory_dim**2

    def starts(
        self, informed: list[Model], lesson: Evidence, count: int, rng: np.random.Generator
    ) -> Iterator[Parameters]:
        shape = (lesson.symbols, self.kraus_rank, self.memory_dim, self.memory_dim)
        for number in range(count):
            # Real operators are a saddle of the loss, so even the informed starts need some noise.
            if informed and (number < len(informed) or number % 3):
                point = self.disturbed(as_quantum(informed[number % len(informed)]), 0.05, rng)
                yield point if number < len(informed) else self.shaken(point, lesson, rng)
            else:
                weights = np.sqrt(lesson.frequencies)[:, None, None, None]
                yield (
                    nearest_kraus(weights * gaussian(shape, rng)),
                    self._start(np.eye(self.memory_dim), rng),
                )

    def from_model(self, model: Model, rng: np.random.Generator) -> Parameters:
        model = as_quantum(model)
        same = model.kraus_rank >= self.kraus_rank and model.memory_dim == self.memory_dim
        return self.disturbed(model, 1e-6 if same else 0.2, rng)

    def shaken(self, point: Parameters, lesson: Evidence, rng: np.random.Generator) -> Parameters:
        """A random turn of the memory after each symbol. Unlike noise, it keeps long memories."""
        kraus, start = point
        noise = gaussian((len(kraus), 1, *kraus.shape[2:]), rng)
        angle = np.exp(rng.uniform(*np.log(TURNS))) / np.sqrt(4 * self.memory_dim)
        return scipy.linalg.expm(angle * (noise - dagger(noise))) @ kraus, start

    def descend(
        self, point: Parameters, lesson: Evidence, strength: float, observe: Observer
    ) -> None:
        METHODS[self.method](
            partial(loss_and_gradient, lesson=lesson, strength=strength), point, observe
        )

    def model(self, point: Parameters, alphabet: Alphabet) -> QuantumModel:
        kraus, factor = point
        return QuantumModel(
            nearest_kraus(kraus), factor @ dagger(factor) / np.linalg.norm(factor) ** 2, alphabet
        )

    def disturbed(self, model: QuantumModel, noise: float, rng: np.random.Generator) -> Parameters:
        """Of a model with too many operators, the main ones are kept."""
        shape = (len(model.kraus), self.kraus_rank, self.memory_dim, self.memory_dim)
        kraus = nearest_kraus(
            padded(_main_operators(model.kraus, self.kraus_rank), shape)
            + noise * _unit_noise(shape, rng)
        )
        return kraus, self._start(padded(model.initial, shape[2:]) + noise * np.eye(shape[2]), rng)

    def _start(self, state: Array, rng: np.random.Generator) -> Array:
        factor = psd_factor(state).astype(complex)
        if not self.mixed_start:
            factor = factor @ np.exp(2j * np.pi * rng.random((len(factor), 1)))
        return factor / np.linalg.norm(factor)


def _main_operators(kraus: Array, rank: int) -> Array:
    if kraus.shape[1] <= rank:
        return kraus
    _, weights, rows = np.linalg.svd(kraus.reshape(*kraus.shape[:2], -1), full_matrices=False)
    return (weights[..., None] * rows)[:, :rank].reshape(len(kraus), -1, *kraus.shape[2:])


def _unit_noise(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Noise whose stacked columns have a norm of about 1."""
    return gaussian(shape, rng) / np.sqrt(2 * np.prod(shape[:-1]))
