"""The course of a fit: over memory sizes, and for each over ever costlier kinds of model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qcircsim.learning.corpus import Corpus
from qcircsim.learning.dataset import Dataset
from qcircsim.learning.learner import Learner
from qcircsim.learning.race import Candidate
from qcircsim.learning.result import FitInterrupted, FitResult
from qcircsim.learning.search import USUAL_STRENGTH, Fit, Search, Trial
from qcircsim.metrics.estimate import Estimate
from qcircsim.metrics.prediction import mean_bits
from qcircsim.models.alphabet import Data, Label
from qcircsim.models.model import Model
from qcircsim.models.padding import with_spare_levels
from qcircsim.support.arguments import Seed, generator, integer, number, sizes
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.support.tasks import Client
from qcircsim.support.threads import serial_blas

# A further Kraus operator at least doubles a circuit. It must save this many bits per symbol.
WORTH_GATES = 5e-4


@dataclass(frozen=True)
class Plan:
    """``learners`` lists those of one memory size in order of cost, and ``guesses`` its starts."""

    learners: Callable[[int, Dataset], Iterator[Learner[Corpus]]]
    guesses: Callable[[Corpus, int], list[Model]]
    max_iterations: int
    regularization: float | None
    start: Model | None
    client: Client
    restarts: int = 1
    patience: int = 0

    def __post_init__(self) -> None:
        integer("max_iterations", self.max_iterations)
        if self.regularization is not None:
            number("regularization", self.regularization, 0)

    def with_restarts(self, restarts: int | None, *, default: int, patience: int) -> "Plan":
        if restarts is not None:
            return replace(self, restarts=integer("restarts", restarts))
        return self if self.start else replace(self, restarts=default, patience=patience)

    def fit(
        self,
        data: Data,
        memory_dim: int | Iterable[int],
        alphabet: Iterable[Label] | None,
        end_symbol: Label | None,
        seed: Seed,
    ) -> FitResult[Any]:
        memories, rng, start = sizes("memory_dim", memory_dim), generator(seed), self.start
        alphabet = start.alphabet if start and alphabet is None else alphabet
        dataset = Dataset.of(data, alphabet, end_symbol, rng)
        if start and (start.alphabet != dataset.alphabet or start.memory_dim > memories[0]):
            raise InputError(
                f"start must have the fit's alphabet and at most {memories[0]} levels, but is "
                f"{start!r}."
            )
        # On short data the best model of a size may leave levels unused, which no prior achieves.
        halve = len(dataset.folds) > 1 and self.regularization is None and start is None
        within = {size: _halvings(size) if halve else [size] for size in memories}
        learners = {
            size: list(self.learners(size, dataset))
            for size in sorted(set().union(*within.values()))
        }

        by_size: dict[int, Trial] = {}
        with progress("Fitting:") as report, serial_blas():
            search = Search(dataset, self.max_iterations, rng, report, self.client)
            try:
                trials = {}
                for size, kinds in learners.items():
                    trials[size] = self._cheapest_good(search, kinds, size)
                    if size in within:
                        by_size[size] = trials[_smallest_good(trials, within[size])]
                size = _smallest_good(by_size, memories)
                fit = search.finished(by_size[size])
            except KeyboardInterrupt:
                if search.leader is None:
                    raise
                result = _result(search, search.leader, memories[0], by_size, "interrupted")
                raise FitInterrupted(result) from None
        reason = "converged" if fit.converged else "overfitting"
        limited = fit.iterations >= self.max_iterations
        return _result(search, fit, size, by_size, "max_iterations" if limited else reason)

    def _cheapest_good(self, search: Search, learners: list[Learner[Corpus]], size: int) -> Trial:
        """Try the learners in turn, for as long as each is ever more clearly the better."""
        corpora, tune = (
            [fold.training for fold in search.dataset.folds],
            self.regularization is None,
        )
        guesses = [
            self.guesses(each, size) if self.restarts > bool(self.start) else [] for each in corpora
        ]

        def runners(learner: Learner[Corpus], last: Trial | None) -> Iterator[list[Fit]]:
            strength = last.strength if last else self.regularization
            for fold, corpus in enumerate(corpora):
                warm = search.model(last.fits[fold]) if last else self.start
                points = [learner.from_model(warm, search.rng)] if warm else []
                count = (self.restarts // 2 if last else self.restarts) - len(points)
                points += learner.starts(guesses[fold], corpus, count, search.rng)
                yield [
                    Candidate(learner, point, USUAL_STRENGTH if strength is None else strength)
                    for point in points
                ]

        best = search.best_of(runners(learners[0], None), patience=self.patience, tune=tune)
        for errors, learner in enumerate(learners[1:], 1):
            rival = search.best_of(runners(learner, best), patience=0, tune=tune)
            if not best.is_worse_than(rival, errors=errors, bits=WORTH_GATES):
                break
            best = rival
        return best


def _smallest_good(trials: dict[int, Trial], sizes: list[int]) -> int:
    best = min((trials[size] for size in sizes), key=Trial.surprise)
    return min(size for size in sizes if not trials[size].is_worse_than(best))


def _halvings(size: int) -> list[int]:
    return [size, *(2**bits for bits in range(1, (size - 1).bit_length()))]


def _result(
    search: Search, fit: Fit, size: int, by_size: dict[int, Trial], reason: str
) -> FitResult[Any]:
    return FitResult(
        model=with_spare_levels(search.model(fit), size),
        iterations=fit.iterations,
        stop_reason=reason,
        learning_curve=np.array(fit.curve),
        held_out=mean_bits(search.best.scores) if search.best else Estimate(np.nan),
        held_out_scores=search.best.scores if search.best else np.zeros(0),
        held_out_by_size={size: mean_bits(trial.scores) for size, trial in by_size.items()},
        regularization=fit.strength,
    )
