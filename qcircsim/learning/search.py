"""Finding the best optimum of one learner, and the prior that generalises best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from qcircsim.exact.likelihood import encoded_scores
from qcircsim.learning.corpus import Corpus
from qcircsim.learning.dataset import Dataset
from qcircsim.learning.learner import Learner, Parameters
from qcircsim.metrics.prediction import mean_bits
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array

STRENGTHS = (0.03, 0.3, 3.0, 30.0, 300.0, 3000.0)
FIRST_HEAT = 20
POLISH = 200
# A run has converged when this many iterations gain less than a tolerance, in nats in total.
WINDOW = 10
ROUGH, FINE = 0.05, 0.002


@dataclass
class Candidate:
    """A model in training. ``curve`` is its loss at its start, and after each iteration since."""

    learner: Learner
    point: Parameters
    strength: float
    curve: list[float] = field(default_factory=list)
    converged: bool = False
    scores: Array | None = None

    @property
    def loss(self) -> float:
        return self.curve[-1] if self.curve else np.inf

    @property
    def iterations(self) -> int:
        return max(len(self.curve) - 1, 0)

    @property
    def held_out(self) -> float:
        return np.inf if self.scores is None else -float(self.scores.mean())


@dataclass
class Search:
    """``leader`` is always the best candidate so far, so that an interruption loses little."""

    dataset: Dataset
    max_iterations: int
    rng: np.random.Generator
    report: Callable[..., None]
    leader: Candidate | None = None

    def best_of(
        self, learner: Learner, starts: Sequence[Parameters], strength: float | None, shakes: int
    ) -> Candidate:
        """Race the starts, look around the winner, and choose the prior unless it is given."""
        field_ = [
            Candidate(learner, start, STRENGTHS[1] if strength is None else strength)
            for start in starts
        ]
        iterations = FIRST_HEAT
        while len(field_) > 1:
            for candidate in field_:
                self._train(candidate, iterations)
            field_ = sorted(field_, key=lambda each: each.loss)[: len(field_) // 2]
            iterations += iterations // 2
        best = self._train(field_[0], POLISH)

        failures = 0
        while failures < shakes and 2 * best.iterations < self.max_iterations + 2 * POLISH:
            point = learner.shaken(best.point, self.dataset.training, self.rng)
            rival = self._train(Candidate(learner, point, best.strength), 2 * FIRST_HEAT)
            if rival.loss < best.loss + 0.01:
                self._train(rival, POLISH)
            failures = (
                0 if (best.loss - rival.loss) * self.dataset.training.size > 5 else failures + 1
            )
            best = min(best, rival, key=lambda each: each.loss)

        self._test(best)
        return best if strength is not None else self._best_strength(best)

    def finish(self, candidate: Candidate) -> None:
        """Learn from all the data."""
        self.leader, candidate.converged = candidate, False
        self._descend(candidate, self.dataset.whole, self.max_iterations, FINE)

    def model(self, candidate: Candidate) -> Model:
        model = candidate.learner.model(candidate.point, self.dataset.alphabet)
        return model.starting_from(None) if self.dataset.stationary else model

    def _best_strength(self, first: Candidate) -> Candidate:
        """Follow the optimum to a weaker prior, and to stronger ones until they clearly hurt."""
        tried = [first, self._with_strength(first, STRENGTHS[0])]
        previous = first
        for strength in STRENGTHS[2:]:
            best = min(tried, key=lambda each: each.held_out)
            tried.append(previous := self._with_strength(previous, strength))
            if shortfall(previous, best) > 3:
                break
        return min(tried, key=lambda each: each.held_out)

    def _with_strength(self, parent: Candidate, strength: float) -> Candidate:
        child = replace(
            parent, strength=strength, curve=parent.curve.copy(), converged=False, scores=None
        )
        return self._test(self._train(child, POLISH // 2))

    def _train(self, candidate: Candidate, iterations: int) -> Candidate:
        """A stage of the search. It leaves at least half of the remaining iterations to later ones."""
        allowed = min(iterations, (self.max_iterations - candidate.iterations) // 2)
        self.leader = self.leader or candidate
        if not candidate.converged:
            self._descend(candidate, self.dataset.training, candidate.iterations + allowed, ROUGH)
        if self.leader.scores is None and candidate.loss < self.leader.loss:
            self.leader = candidate
        return candidate

    def _test(self, candidate: Candidate) -> Candidate:
        candidate.scores = encoded_scores(self.model(candidate), self.dataset.held_out)
        if self.leader is None or candidate.held_out < self.leader.held_out:
            self.leader = candidate
        return candidate

    def _descend(self, candidate: Candidate, corpus: Corpus, limit: int, tolerance: float) -> None:
        losses: list[float] = []
        earlier = candidate.curve[:-1]
        # Gains that are tiny for each symbol are not worth having, however long the data.
        tolerance *= max(1 / corpus.size, 1e-5)

        def observe(point: Parameters, loss: float) -> bool:
            losses.append(float(loss))
            candidate.point, candidate.curve = point, earlier + losses
            self.report(detail=f"{loss / np.log(2):.5f} bits per symbol")
            settled = len(losses) > WINDOW and losses[-1 - WINDOW] - loss < tolerance
            return not settled and candidate.iterations < limit

        candidate.learner.descend(candidate.point, corpus, candidate.strength, observe)
        candidate.converged = candidate.iterations < limit


def shortfall(candidate: Candidate, rival: Candidate) -> float:
    """By how many standard errors the candidate predicts the held-out data worse than its rival."""
    if (
        candidate.scores is None
        or rival.scores is None
        or not np.isfinite(candidate.held_out + rival.held_out)
    ):
        return np.inf if candidate.held_out > rival.held_out else 0.0
    gap = mean_bits(candidate.scores - rival.scores)
    return gap / max(gap.standard_error, 1e-6)
