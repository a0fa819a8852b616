"""The search for the shortest template that fits an instrument exactly."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count as count_from

import numpy as np

from qcircsim.linalg.least_squares import minimize
from qcircsim.support.arguments import Array
from qcircsim.support.progress import progress
from qcircsim.support.threads import serial_blas
from qcircsim.synthesis import templates
from qcircsim.synthesis.fit_problem import Point, StepProblem
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.templates import Edge, Template

ACCEPTED_COST = 1e-22
MAX_LENGTHS = 9


@dataclass(frozen=True)
class Effort:
    """How hard to search. Work is counted in iterations, never seconds, so results repeat.

    Attributes:
        max_equations: Larger problems are not fitted.
        attempts: A multiplier on the number of random starts for each length.
        spare: The fraction of gates above the parameter count with which large fits begin.
        shorten_below: A solution with fewer gates than this is shortened while that works. Only
            special models allow it.
    """

    max_equations: int
    attempts: int
    spare: float
    shorten_below: int


EFFORTS = {
    "low": Effort(max_equations=0, attempts=0, spare=0, shorten_below=0),
    "default": Effort(max_equations=2100, attempts=1, spare=0.015, shorten_below=9),
    "high": Effort(max_equations=4200, attempts=4, spare=0.005, shorten_below=140),
}


@dataclass(frozen=True)
class Search:
    """The templates of one form for one instrument, on qubits joined by ``edges``."""

    instrument: Instrument
    edges: Sequence[Edge]
    feed_forward: bool
    weights: Array | None = None

    @property
    def equations(self) -> int:
        return templates.equation_count(self.instrument, feed_forward=self.feed_forward)

    def shortest(self, effort: Effort, to_beat: int) -> Construction | None:
        """An exact step with fewer than ``to_beat`` two-qubit gates, if one is found."""
        if self.equations > effort.max_equations:
            return None
        attempts = effort.attempts * int(np.clip(2000 // max(self.equations, 1), 1, 32))
        if self.feed_forward:
            attempts = -(-attempts // 2)
        first, best = self.first_length(effort), None
        with progress("Fitting the step:") as report:
            for length in _growing(first, to_beat):
                if best := self._exact(length, attempts, report):
                    to_beat = length
                    break
            if to_beat < effort.shorten_below:
                for length in reversed(range(min(first, to_beat))):
                    if not (shorter := self._exact(length, min(attempts, 6), report)):
                        break
                    best = shorter
        return best

    def attempt(
        self, length: int, number: int, report: Callable[..., None]
    ) -> tuple[float, Construction]:
        """The squared error and the step that one seeded random start leads to."""
        rng = np.random.default_rng([length, number])
        problem = StepProblem(self._template(length, number, rng), self.instrument, self.weights)

        def show(cost: float) -> None:
            report(detail=f"{length} gates, try {number + 1}, error {math.sqrt(cost):.0e}")

        with serial_blas():
            iterations = 200 if self.equations < 1000 else 100
            cost, point = minimize(problem, problem.random_point(rng), iterations, show)
        return cost, self._construction(problem.template, point)

    def _exact(
        self, length: int, attempts: int, report: Callable[..., None]
    ) -> Construction | None:
        fits = (self.attempt(length, number, report) for number in range(attempts))
        return next((step for cost, step in fits if cost < ACCEPTED_COST), None)

    def first_length(self, effort: Effort) -> int:
        """The shortest template that has, by counting, a good chance to fit a generic model."""
        if not self.feed_forward:
            bound = (self.equations - self.instrument.bits) / 4
            return max(0, math.ceil(bound * (1 + effort.spare * (self.equations > 200))))
        # Many of a tree's angles duplicate each other, and more so in a deeper one.
        needed = self.equations * (1.07 if self.instrument.bits == 1 else 1.15)
        rng = np.random.default_rng(0)
        lengths = count_from(self.equations // (4 * len(self.instrument.used)) * 2 // 3)
        return next(
            n
            for n in lengths
            if n > self.equations or self._template(n, 0, rng).angle_count >= needed
        )

    def _template(self, length: int, attempt: int, rng: np.random.Generator) -> Template:
        if not self.feed_forward:
            return templates.static_template(self.instrument, length, self.edges, rng)
        # The first decision sets D eigenvalues. Measured, that takes about 0.6 D gates if the
        # ancilla reaches every memory qubit. It also gets half of any gates to spare.
        size, ancilla = self.instrument.memory_dim, len(self.instrument.memory)
        reach = sum(ancilla in edge for edge in self.edges) / ancilla
        root = round((1.5 - 0.88 * reach) * size)
        spare = length - root - self.instrument.bits * 4**ancilla // 4
        root = max(1, root + max(0, spare) // 2 + (0, -1, 1)[attempt % 3])
        return templates.branching_template(self.instrument, length, root, self.edges, rng)

    def _construction(self, template: Template, point: Point) -> Construction:
        gauge = point.frame[:, : self.instrument.memory_dim]
        return Construction("fitted", template.gates(point.angles, self.instrument), gauge)


def _growing(first: int, end: int) -> Iterator[int]:
    """Lengths from ``first`` up to ``end``: in steps of 1%, and then in larger ones."""
    length = first
    for failures in range(MAX_LENGTHS):
        if length < end:
            yield length
        length += max(1, round(first / 100)) * 2 ** max(0, failures - 2)
