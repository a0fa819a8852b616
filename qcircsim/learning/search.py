"""Choosing a prior and a stopping time by what predicts held-out data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from qcircsim.exact.likelihood import encoded_scores
from qcircsim.learning.corpus import Corpus
from qcircsim.learning.dataset import Dataset
from qcircsim.learning.race import CHECKPOINTS, POLISH, Candidate, Race
from qcircsim.metrics.prediction import mean_bits
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array
from qcircsim.support.tasks import Client
from qcircsim.support.threads import thread_map

Fit: TypeAlias = Candidate[Corpus]

USUAL_STRENGTH = 0.3
STRENGTHS = (0.03, USUAL_STRENGTH, 3.0, 10.0, 30.0, 100.0, 300.0, 3000.0)
# An early stop must gain this many nats on the held-out data.
EARLY_GAIN = 2.0
# Tolerances in nats over all the data, for the search and for the result.
ROUGH, FINE = 0.1, 0.01


@dataclass(frozen=True)
class Trial:
    """One fit for each fold of the data, and their log-probabilities of the held-out symbols."""

    fits: list[Fit]
    scores: Array
    stopped_early: bool = False

    @property
    def strength(self) -> float:
        return self.fits[0].strength

    def surprise(self) -> float:
        return -float(self.scores.sum())

    def is_worse_than(self, rival: "Trial", *, errors: int = 1, bits: float = 1e-6) -> bool:
        """By more than that many standard errors, and by more than ``bits`` per symbol."""
        if np.isinf(self.surprise() + rival.surprise()):
            return self.surprise() > rival.surprise()
        gap = mean_bits(self.scores - rival.scores)
        return gap > max(errors * gap.standard_error, bits)


@dataclass
class Search:
    """``leader`` and ``best`` are the best so far, so that an interruption loses little."""

    dataset: Dataset
    max_iterations: int
    rng: np.random.Generator
    report: Callable[..., None]
    client: Client
    leader: Fit | None = None
    best: Trial | None = None

    def best_of(self, runners: Iterable[list[Fit]], *, patience: int, tune: bool) -> Trial:
        """Race each fold's runners, of which the first is the best informed.

        With ``tune``, the prior and the stopping time are chosen too.
        """
        races = [self._race(fold.training, ROUGH) for fold in self.dataset.folds]
        informed, winners, explored = [], [], []
        for race, field in zip(races, runners, strict=True):
            informed.append(field[0])
            winners.append(race.winner(field))
            explored.append(race.explore(winners[-1], patience, self.rng))
        trial = self._tested(explored)
        if not tune:
            return trial
        trial = self._with_best_strength(trial, races)
        stops = [
            self._tested([fit.checkpoints.get(stop, fit) for fit in fits], stopped_early=True)
            for fits in (informed, winners)
            for stop in CHECKPOINTS
            if any(stop in fit.checkpoints for fit in fits)
        ]
        early = min(stops, key=Trial.surprise, default=trial)
        return early if early.surprise() < trial.surprise() - EARLY_GAIN else trial

    def finished(self, trial: Trial) -> Fit:
        """Learn from all the data. A fit that stopped early gets only a few more iterations."""
        self.leader, self.best = trial.fits[0], trial
        race = self._race(self.dataset.whole, FINE)

        def finish(fit: Fit) -> None:
            limit = fit.iterations * 3 // 2 if trial.stopped_early else self.max_iterations
            race.train(fit, min(limit, self.max_iterations))

        thread_map(finish, trial.fits)
        return min(trial.fits, key=lambda fit: fit.loss)

    def model(self, fit: Fit) -> Model:
        model = fit.learner.model(fit.point, self.dataset.alphabet)
        return model.starting_from(None) if self.dataset.stationary else model

    def _race(self, corpus: Corpus, nats: float) -> Race[Corpus]:
        # Gains that are tiny for each symbol are not worth having, however long the data.
        tolerance = nats / min(corpus.size, 100_000)
        return Race(corpus, tolerance, self.max_iterations, self._observe, self.client)

    def _observe(self, fit: Fit) -> None:
        if self.leader is None or (self.best is None and fit.loss < self.leader.loss):
            self.leader = fit
        self.report(detail=f"{self.leader.loss / np.log(2):.5f} bits per symbol")

    def _with_best_strength(self, first: Trial, races: list[Race[Corpus]]) -> Trial:
        """Follow the optimum to stronger priors, or else to weaker ones, until they hurt."""
        best, place = first, STRENGTHS.index(first.strength)
        for ladder in (STRENGTHS[place + 1 :], STRENGTHS[:place][::-1]):
            last = first
            for strength in ladder:
                fits = [replace(fit, strength=strength, converged=False) for fit in last.fits]
                last = self._tested(
                    [race.advance(fit, POLISH // 3) for race, fit in zip(races, fits, strict=True)]
                )
                best = min(best, last, key=Trial.surprise)
                if last.is_worse_than(best):
                    break
            if best is not first:
                break
        return best

    def _tested(self, fits: list[Fit], *, stopped_early: bool = False) -> Trial:
        pairs = zip(fits, self.dataset.folds, strict=True)
        scores = [encoded_scores(self.model(fit), fold.held_out) for fit, fold in pairs]
        trial = Trial(fits, np.concatenate(scores), stopped_early)
        if self.best is None or trial.surprise() < self.best.surprise():
            self.leader, self.best = fits[0], trial
        return trial
