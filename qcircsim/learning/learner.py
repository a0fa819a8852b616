"""What the search for a model needs from each kind of model."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeAlias

import numpy as np

from qcircsim.learning.corpus import Corpus
from qcircsim.models.alphabet import Alphabet
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array

# The dynamics, and the start.
Parameters: TypeAlias = tuple[Array, Array]
# Takes each iteration's parameters and loss, and returns whether to go on.
Observer: TypeAlias = Callable[[Parameters, float], bool]


class Learner(Protocol):
    def starts(self, corpus: Corpus, count: int, rng: np.random.Generator) -> Iterator[Parameters]:
        """Points to begin from, the informed ones first."""

    def from_model(self, model: Model, rng: np.random.Generator) -> Parameters:
        """The parameters of a model, grown to this learner's size if it is smaller."""

    def shaken(self, point: Parameters, corpus: Corpus, rng: np.random.Generator) -> Parameters:
        """A point from which a neighbouring optimum may be reached."""

    def descend(
        self, point: Parameters, corpus: Corpus, strength: float, observe: Observer
    ) -> None:
        """Lower the loss until told to stop, or until no step lowers it.

        The loss is in nats per symbol, and includes a prior worth ``strength`` observations per
        memory level.
        """

    def model(self, point: Parameters, alphabet: Alphabet) -> Model: ...
