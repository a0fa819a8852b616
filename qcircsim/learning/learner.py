"""What the search for a model needs from each kind of model, and from what it learns from."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from qcircsim.models.alphabet import Alphabet
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array

# The dynamics, and the start.
Parameters: TypeAlias = tuple[Array, Array]
# Takes each iteration's parameters and loss, and returns whether to go on.
Observer: TypeAlias = Callable[[Parameters, float], bool]


class Score(NamedTuple):
    """A log-likelihood, and its gradients by the matrices and by the start."""

    value: float
    matrices: Array
    start: Array


class Evidence(Protocol):
    """``size`` symbols to learn from, out of an alphabet of ``symbols``."""

    size: int
    symbols: int

    @property
    def frequencies(self) -> Array:
        """Of the symbols. None is zero."""

    def score(self, matrices: Array, start: Array, effect: Array | None) -> Score:
        """For P = effect . M ... M start or, with no effect, the squared norm of all rows."""


Lesson = TypeVar("Lesson", bound=Evidence, contravariant=True)


class Learner(Protocol[Lesson]):
    def starts(
        self, informed: list[Model], lesson: Lesson, count: int, rng: np.random.Generator
    ) -> Iterator[Parameters]:
        """Points to begin from: first those near the ``informed`` models, then others."""

    def from_model(self, model: Model, rng: np.random.Generator) -> Parameters:
        """The parameters of a model, grown to this learner's size if it is smaller."""

    def shaken(self, point: Parameters, lesson: Lesson, rng: np.random.Generator) -> Parameters:
        """A point from which a neighbouring optimum may be reached."""

    def descend(
        self, point: Parameters, lesson: Lesson, strength: float, observe: Observer
    ) -> None:
        """Lower the loss until told to stop, or until no step lowers it.

        The loss is in nats per symbol, and includes a prior worth ``strength`` observations per
        memory level.
        """

    def model(self, point: Parameters, alphabet: Alphabet) -> Model: ...
