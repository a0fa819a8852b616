"""Finding a good optimum: starts race each other, and the winner's neighbourhood is searched."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Generic

import numpy as np

from qcircsim.learning.learner import Learner, Lesson, Parameters
from qcircsim.support.tasks import Client, task_map

FIRST_HEAT = 20
POLISH = 200
# A run has converged when this many iterations gain less than the tolerance.
WINDOW = 10
CHECKPOINTS = (20, 40, 80, 160)
# A neighbouring optimum is pursued if it is this close after a short run, in nats per symbol.
PROMISING = 0.01


@dataclass
class Candidate(Generic[Lesson]):
    """A model in training.

    Attributes:
        strength: Of its prior.
        curve: Its loss at its start, and after each iteration since.
        checkpoints: Itself after a few numbers of iterations.
    """

    learner: Learner[Lesson]
    point: Parameters
    strength: float
    curve: list[float] = field(default_factory=list)
    checkpoints: dict[int, "Candidate[Lesson]"] = field(default_factory=dict)
    converged: bool = False

    @property
    def loss(self) -> float:
        return self.curve[-1] if self.curve else np.inf

    @property
    def iterations(self) -> int:
        return max(len(self.curve) - 1, 0)


@dataclass
class Race(Generic[Lesson]):
    """Training on one lesson. ``tolerance`` is in nats per symbol.

    ``report`` is told of each candidate after each of its iterations.
    """

    lesson: Lesson
    tolerance: float
    max_iterations: int
    report: Callable[[Candidate[Lesson]], object]
    client: Client = None

    def winner(self, runners: Iterable[Candidate[Lesson]]) -> Candidate[Lesson]:
        """Halve the field after each heat. The heats grow longer."""
        left, iterations = list(runners), FIRST_HEAT
        while len(left) > 1:
            left = self.each(partial(Race.advance, iterations=iterations), left)
            left = sorted(left, key=lambda each: each.loss)[: len(left) // 2]
            iterations += iterations // 2
        return self.advance(left[0], POLISH)

    def explore(
        self, best: Candidate[Lesson], patience: int, rng: np.random.Generator
    ) -> Candidate[Lesson]:
        """Try neighbouring optima, two at a time, until ``patience`` in a row bring little."""
        failures = 0
        while failures < patience:
            points = [best.learner.shaken(best.point, self.lesson, rng) for _ in range(2)]
            rivals = [Candidate(best.learner, point, best.strength) for point in points]
            rivals = self.each(partial(Race._challenge, record=best.loss), rivals)
            rival = min(rivals, key=lambda each: each.loss)
            failures = 0 if best.loss - rival.loss > 50 * self.tolerance else failures + 2
            best = min(best, rival, key=lambda each: each.loss)
        return best

    def advance(self, candidate: Candidate[Lesson], iterations: int) -> Candidate[Lesson]:
        """One stage. It leaves half of the remaining iterations to later ones."""
        allowed = min(iterations, (self.max_iterations - candidate.iterations) // 2)
        if not candidate.converged:
            self.train(candidate, candidate.iterations + allowed)
        return candidate

    def train(self, candidate: Candidate[Lesson], limit: int) -> None:
        """Until the candidate converges, or has had ``limit`` iterations in all."""
        losses: list[float] = []
        earlier = candidate.curve[:-1]
        # With many parameters, small gains go on for long and only fit the noise.
        tolerance = self.tolerance * max(1, np.sqrt(candidate.point[0].nbytes / 256))

        def observe(point: Parameters, loss: float) -> bool:
            losses.append(float(loss))
            candidate.point, candidate.curve = point, earlier + losses
            if len(losses) > 1 and candidate.iterations in CHECKPOINTS:
                now = {candidate.iterations: replace(candidate, checkpoints={})}
                candidate.checkpoints = candidate.checkpoints | now
            self.report(candidate)
            settled = len(losses) > WINDOW and losses[-1 - WINDOW] - loss < tolerance
            return not settled and candidate.iterations < limit

        candidate.learner.descend(candidate.point, self.lesson, candidate.strength, observe)
        candidate.converged = candidate.iterations < limit

    def each(
        self, stage: Callable[..., Candidate[Lesson]], candidates: list[Candidate[Lesson]]
    ) -> list[Candidate[Lesson]]:
        """``stage(race, candidate)`` for all of them, in parallel and in place."""
        if self.client is None:
            return task_map(partial(stage, self), candidates, None)
        remote = replace(self, report=id, client=None)
        trained = task_map(partial(stage, remote), candidates, self.client)
        for candidate, copy in zip(candidates, trained, strict=True):
            vars(candidate).update(vars(copy))
            self.report(candidate)
        return candidates

    def _challenge(self, rival: Candidate[Lesson], record: float) -> Candidate[Lesson]:
        self.advance(rival, 2 * FIRST_HEAT)
        return self.advance(rival, POLISH) if rival.loss < record + PROMISING else rival
