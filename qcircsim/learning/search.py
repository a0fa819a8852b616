"""Choosing among priors, stopping times and kinds of model by what predicts held-out data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from qcircsim.exact.likelihood import encoded_scores
from qcircsim.learning.corpus import Corpus
from qcircsim.learning.dataset import Dataset
from qcircsim.learning.race import POLISH, Candidate, Race
from qcircsim.metrics.prediction import mean_bits
from qcircsim.models.model import Model

Fit: TypeAlias = Candidate[Corpus]

USUAL_STRENGTH, WEAKEST, STRONGEST = 0.3, 0.03, 3000.0
# A costlier model, or an earlier stop, must predict better by this many standard errors.
EVIDENCE = 1.0
# Tolerances in nats over all the data, for the search and for the result.
ROUGH, FINE = 0.1, 0.005


@dataclass
class Search:
    """``leader`` is always the best candidate so far, so that an interruption loses little."""

    dataset: Dataset
    max_iterations: int
    rng: np.random.Generator
    report: Callable[..., None]
    leader: Fit | None = None

    def best_of(self, runners: Iterable[Fit], *, patience: int, tune: bool) -> Fit:
        """The best optimum. With ``tune``, its prior and stopping time are chosen too."""
        race = self._race(self.dataset.training, ROUGH)
        winner = race.winner(runners)
        best = self._tested(race.explore(winner, patience, self.rng))
        if not tune:
            return best
        best = self._with_best_strength(best, race)
        early = min(map(self._tested, winner.checkpoints), key=held_out, default=best)
        return early if shortfall(best, early) > EVIDENCE else best

    def finish(self, candidate: Fit) -> None:
        """Learn from all the data. One that was stopped early gets only a few more iterations."""
        self.leader, limit = candidate, self.max_iterations
        if candidate.stopped_early:
            limit = min(limit, candidate.iterations + candidate.iterations // 2)
        self._race(self.dataset.whole, FINE).train(candidate, limit)

    def model(self, candidate: Fit) -> Model:
        model = candidate.learner.model(candidate.point, self.dataset.alphabet)
        return model.starting_from(None) if self.dataset.stationary else model

    def _race(self, corpus: Corpus, nats: float) -> Race[Corpus]:
        # Gains that are tiny for each symbol are not worth having, however long the data.
        tolerance = nats / min(corpus.size, 100_000)
        return Race(corpus, tolerance, self.max_iterations, self._observe)

    def _observe(self, candidate: Fit) -> None:
        if self.leader is None or (
            self.leader.scores is None and candidate.loss < self.leader.loss
        ):
            self.leader = candidate
        self.report(detail=f"{self.leader.loss / np.log(2):.5f} bits per symbol")

    def _with_best_strength(self, first: Fit, race: Race[Corpus]) -> Fit:
        """Follow the optimum to stronger priors, and then to weaker ones, until they hurt."""
        best = first
        for factor in (10, 0.1):
            last = first
            while WEAKEST <= (strength := float(f"{last.strength * factor:.6g}")) <= STRONGEST:
                last = replace(last, strength=strength, converged=False, scores=None)
                self._tested(race.advance(last, POLISH // 2))
                best = min(best, last, key=held_out)
                if shortfall(last, best) > EVIDENCE:
                    break
            if best is not first:
                break
        return best

    def _tested(self, candidate: Fit) -> Fit:
        candidate.scores = encoded_scores(self.model(candidate), self.dataset.held_out)
        if self.leader is None or candidate.held_out < self.leader.held_out:
            self.leader = candidate
        return candidate


def held_out(candidate: Fit) -> float:
    return candidate.held_out


def shortfall(candidate: Fit, rival: Fit) -> float:
    """By how many standard errors the candidate predicts the held-out data worse than its rival."""
    if (
        candidate.scores is None
        or rival.scores is None
        or np.isinf(candidate.held_out + rival.held_out)
    ):
        return np.inf if candidate.held_out > rival.held_out else 0.0
    gap = mean_bits(candidate.scores - rival.scores)
    return gap / max(gap.standard_error, 1e-6)
