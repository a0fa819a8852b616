"""Warm-up: reach the bulk of the density, and learn the metric, the duration and the step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from qcircsim.hmc.density import Density, Points
from qcircsim.hmc.mass import Mass, Walk, masses
from qcircsim.hmc.metric import Metric
from qcircsim.hmc.transition import Transition, transition
from qcircsim.hmc.tuning import MAX_STEP, Schedule, StepSearch
from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError

# While the metric is poor, long trajectories cost much and teach little.
EXPLORING = Schedule(max_steps=8, may_halve=False)
SHORT_WINDOW = 15
MAX_DIAGONAL_WINDOWS, MAX_DENSE_WINDOWS = 60, 12
# The shares of the warm-up for windows that refine the metric. The rest settles the step.
WINDOW_SHARES = (0.1, 0.2, 0.45)
# A metric that a new window changes by less than this is exact, so the density is Gaussian.
EXACT = 1.001


@dataclass
class Chains:
    """The chains, which move in lockstep and share all that they learn."""

    density: Density
    points: Points
    metric: Metric
    rng: np.random.Generator
    schedule: Schedule = EXPLORING
    step: float = 1.0

    def run(self, walk: Walk | None = None) -> Iterator[Transition]:
        """Iterate for ever, with the step as it is at each iteration."""
        for mass in masses(self.metric, walk, self.rng):
            plan = self.schedule.draw(self.step, self.rng)
            outcome = transition(self.density, mass, self.points, *plan, self.rng)
            self.points = outcome.points
            yield outcome


@dataclass
class Warmup:
    """The stages of warm-up, which change ``chains`` in place."""

    chains: Chains
    target_acceptance: float
    report: Callable[..., None]

    def run(self, iterations: int, walk: Walk | None, *, dense: bool, may_simplify: bool) -> None:
        """With ``may_simplify``, a dense metric gives way to a diagonal one that fits better."""
        chains = self.chains
        count, dim = chains.points.positions.shape
        self._scatter()
        self._explore(SHORT_WINDOW, MAX_DIAGONAL_WINDOWS, dense=False, settled=10)
        directions = chains.metric.push(chains.rng.standard_normal((4, dim)))
        chains.density.check_gradient(chains.points, directions)
        shortest = max((2 * dim + 20) // count + 2, SHORT_WINDOW) if dense else SHORT_WINDOW
        if dense:
            self._explore(shortest, MAX_DENSE_WINDOWS, dense=True, settled=4)
        chains.schedule = Schedule(max_steps=64)
        for share in WINDOW_SHARES:
            previous = chains.metric
            moves, slopes = self._learn(max(round(share * iterations), shortest), dense)
            if may_simplify and share == WINDOW_SHARES[-1]:
                chains.metric = _simplest(chains.metric, previous, moves, slopes)
            chains.schedule = Schedule.fit(chains.metric.whiten(moves), chains.metric.pull(slopes))
            if previous.distortion(chains.metric) < EXACT:
                break
        self._adapt_step(round((1 - sum(WINDOW_SHARES)) * iterations), walk)

    def _scatter(self) -> None:
        """Send chains with one start off in opposite directions, in case it lies between modes."""
        chains, positions = self.chains, self.chains.points.positions
        if len(positions) > 1 and (positions == positions[0]).all():
            offsets = self._first_step() * chains.rng.standard_normal(positions.shape)
            offsets[1::2] = -offsets[:-1:2]
            moved = chains.density(positions + offsets)
            chains.points.put(moved.are_finite, moved.take(moved.are_finite))

    def _explore(self, length: int, windows: int, *, dense: bool, settled: float) -> None:
        """Run short windows until the metric holds still and the chains have stopped climbing."""
        chains = self.chains
        for _ in range(windows):
            metric, values = chains.metric, chains.points.values
            moves, slopes = self._learn(length, dense)
            climbing = (chains.points.values - values).max() > 10 + 3 * np.sqrt(moves.shape[1])
            is_new = metric is not chains.metric
            if is_new and not climbing and metric.distortion(chains.metric) < settled:
                return
        if climbing and np.vdot(moves, slopes) > 0:
            raise _improper()

    def _learn(self, length: int, dense: bool) -> tuple[Array, Array]:
        """Refit the metric to a new window, and return its centered positions and gradients."""
        chains, outcomes = self.chains, self._adapt_step(length)
        positions, _, gradients = zip(*(outcome.points for outcome in outcomes), strict=True)
        moves, slopes = _centered(np.array(positions)), _centered(np.array(gradients))
        bounded = any(outcome.blocked.any() for outcome in outcomes)
        if not (np.abs(moves).max() < 1e150 and np.abs(chains.metric.pull(slopes)).max() < 1e150):
            raise _improper()
        chains.metric = chains.metric.refit(moves, slopes, dense=dense, bounded=bounded)
        return moves, slopes

    def _adapt_step(self, length: int, walk: Walk | None = None) -> list[Transition]:
        chains, outcomes = self.chains, []
        chains.step = self._first_step()
        search = StepSearch(chains.step, self.target_acceptance)
        for outcome in islice(chains.run(walk), length):
            if chains.schedule is EXPLORING:
                # The harmonic mean heeds a chain that is stuck while the others move.
                search.update(1 / np.mean(1 / (outcome.acceptance + 1e-3)))
            elif not outcome.blocked.all():  # A shorter step is no help against a hard edge.
                search.update(outcome.acceptance[~outcome.blocked].mean())
            chains.step = search.step
            outcomes.append(outcome)
            self.report()
        chains.step = search.settled
        return outcomes

    def _first_step(self) -> float:
        """The longest single step, in factors of 4, that most chains would accept."""
        chains, step = self.chains, MAX_STEP
        mass = Mass(chains.metric, 1.0)
        while step > 1e-100:
            trial = transition(chains.density, mass, chains.points, step, 1, 0, chains.rng)
            if trial.acceptance.mean() > 0.5:
                break
            step /= 4
        return step


def _simplest(dense: Metric, previous: Metric, moves: Array, slopes: Array) -> Metric:
    """The diagonal metric, if the correlations in the dense one are mostly sampling noise.

    A fit flatters its own window by about as much as it loses on fresh draws, and the previous
    fit, from half as many, loses twice that.
    """
    diagonal = Metric.diagonal(moves, slopes)
    expected = (dense.misfit(moves, slopes) + 2 * previous.misfit(moves, slopes)) / 3
    return diagonal if diagonal.misfit(moves, slopes) < expected else dense


def _improper() -> ConvergenceError:
    return ConvergenceError(
        "The chains run off to infinity, so the density cannot be normalized. A parameter may lack "
        "a prior, or value_and_gradient may give the negative of the log density."
    )


def _centered(window: Array) -> Array:
    """Rows less their own chain's mean, so that chains far apart do not pass for a wide density."""
    shifted = window - window[0]  # A constant gives exact zeros.
    return (shifted - shifted.mean(axis=0)).reshape(-1, window.shape[-1])
