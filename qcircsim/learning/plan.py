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
from qcircsim.learning.search import EVIDENCE, USUAL_STRENGTH, Fit, Search, held_out, shortfall
from qcircsim.metrics.estimate import Estimate
from qcircsim.metrics.prediction import mean_bits
from qcircsim.models.alphabet import Data, Label
from qcircsim.models.model import Model
from qcircsim.support.arguments import Seed, generator, integer, number, sizes
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.support.threads import serial_blas


@dataclass(frozen=True)
class Plan:
    """``learners`` lists those of one memory size in order of cost, and ``guesses`` its starts."""

    learners: Callable[[int, Dataset], Iterator[Learner[Corpus]]]
    guesses: Callable[[Corpus, int], list[Model]]
    max_iterations: int
    regularization: float | None
    start: Model | None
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
        learners = {size: list(self.learners(size, dataset)) for size in memories}

        by_size: dict[int, Fit] = {}
        with progress("Fitting:") as report, serial_blas():
            search = Search(dataset, self.max_iterations, rng, report)
            try:
                for size in memories:
                    by_size[size] = self._cheapest_good(search, learners[size], size)
                best = min(by_size.values(), key=held_out)
                fit = next(each for each in by_size.values() if shortfall(each, best) <= EVIDENCE)
                search.finish(fit)
            except KeyboardInterrupt:
                if search.leader is None:
                    raise
                result = _result(search, search.leader, by_size, "interrupted")
                raise FitInterrupted(result) from None
        reason = "converged" if fit.converged else "overfitting"
        limited = fit.iterations >= self.max_iterations
        return _result(search, fit, by_size, "max_iterations" if limited else reason)

    def _cheapest_good(self, search: Search, learners: list[Learner[Corpus]], size: int) -> Fit:
        """Try the learners in turn, for as long as each is clearly better than the last."""
        corpus, rng = search.dataset.training, search.rng
        guesses = self.guesses(corpus, size) if self.restarts > bool(self.start) else []

        def best_of(
            learner: Learner[Corpus], warm: Model | None, count: int, strength: float, patience: int
        ) -> Fit:
            points = [learner.from_model(warm, rng)] if warm else []
            points += learner.starts(guesses, corpus, count - len(points), rng)
            runners = [Candidate(learner, point, strength) for point in points]
            return search.best_of(runners, patience=patience, tune=self.regularization is None)

        strength = USUAL_STRENGTH if self.regularization is None else self.regularization
        best = best_of(learners[0], self.start, self.restarts, strength, self.patience)
        for learner in learners[1:]:
            rival = best_of(learner, search.model(best), self.restarts // 2, best.strength, 0)
            if shortfall(best, rival) <= EVIDENCE:
                break
            best = rival
        return best


def _result(search: Search, fit: Fit, by_size: dict[int, Fit], reason: str) -> FitResult[Any]:
    def bits(each: Fit) -> Estimate:
        return Estimate(np.nan) if each.scores is None else mean_bits(each.scores)

    return FitResult(
        model=search.model(fit),
        iterations=fit.iterations,
        stop_reason=reason,
        learning_curve=np.array(fit.curve),
        held_out=bits(fit),
        held_out_by_size={size: bits(each) for size, each in by_size.items()},
        regularization=fit.strength,
    )
