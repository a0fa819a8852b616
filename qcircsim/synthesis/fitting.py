"""The search for the shortest template that fits an instrument exactly."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count as count_from

import numpy as np

from qcircsim.linalg.least_squares import minimize
from qcircsim.linalg.matrices import gaussian, orthonormalize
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

    @cached_property
    def is_singular(self) -> bool:
        """Whether some states all but decide the first bit, which no short template achieves."""
        ones = self.instrument.operators[1::2].reshape(-1, self.instrument.memory_dim)
        chances = np.linalg.svd(ones, compute_uv=False) ** 2
        # A bit that is always 0 is not decided at all.
        return bool(ones.any() and np.sum(np.minimum(chances, 1 - chances) < 1e-4) > 1)

    @cached_property
    def is_near_identity(self) -> bool:
        """Whether the memory barely changes, as in a short time step of a continuous process."""
        traces = np.trace(self.instrument.operators, axis1=1, axis2=2) / self.instrument.memory_dim
        return bool(np.sum(np.abs(traces) ** 2) > 0.7)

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
            special = self.feed_forward and self.is_singular and self.equations < 200
            if special or to_beat < effort.shorten_below:
                for length in reversed(range(min(first, to_beat))):
                    if not (shorter := self._exact(length, min(attempts, 6), report)):
                        break
                    best = shorter
        return best

    def attempt(
        self, length: int, number: int, report: Callable[..., None]
    ) -> tuple[float, Construction]:
        """The squared error and the step that one seeded random start leads to."""
        template, start = self._start(length, number)
        problem = StepProblem(template, self.instrument, self.weights)

        def show(cost: float) -> None:
            report(detail=f"{length} gates, try {number + 1}, error {math.sqrt(cost):.0e}")

        with serial_blas():
            iterations = 200 if self.equations < 1000 else 100
            cost, point = minimize(problem, start, iterations, show)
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
        if not self.instrument.memory:
            return 0  # The ancilla is the only qubit.
        # Many of a tree's angles duplicate each other, and more so in a deeper one.
        needed = self.equations * (
            1.15 if self.instrument.bits > 1 else 1.07 + 0.02 * (self.equations > 1000)
        )
        rng = np.random.default_rng(0)
        lengths = count_from(self.equations // (4 * len(self.instrument.used)) * 2 // 3)
        return next(
            n for n in lengths if n > self.equations or self._tree(n, 0, rng).angle_count >= needed
        )

    def _start(self, length: int, number: int) -> tuple[Template, Point]:
        """A random template and point. Every other try of a special model gets a start to suit."""
        instrument, rng = self.instrument, np.random.default_rng([length, number])
        levels, special = 2 ** len(instrument.memory), number % 2 == 0
        frame, angles = orthonormalize(gaussian((levels, levels), rng)), np.zeros(0)
        if (
            self.feed_forward
            and special
            and self.is_singular
            and self._reach == 1
            and length >= levels - 1
        ):
            template = templates.branching_template(instrument, length, levels - 1, self.edges, rng)
            angles, frame = templates.exact_first_decision(template, instrument)
        elif self.feed_forward:
            template = self._tree(length, (0, -1, 1)[number % 3], rng)
        elif special and self.is_near_identity:
            template, angles = templates.mirrored_template(instrument, length, self.edges, rng)
        else:
            template = templates.static_template(instrument, length, self.edges, rng)
        angles = np.concatenate([angles, templates.random_angles(template, rng)[len(angles) :]])
        return template, Point(angles, frame, np.zeros(len(instrument.operators)))

    @property
    def _reach(self) -> float:
        """The fraction of the memory qubits that the feed-forward ancilla is coupled to."""
        ancilla = len(self.instrument.memory)
        return sum(ancilla in edge for edge in self.edges) / max(ancilla, 1)

    def _tree(self, length: int, offset: int, rng: np.random.Generator) -> Template:
        # The first decision sets D eigenvalues. Measured, that takes about 0.6 D gates with full
        # reach, and over twice that on a line. It also gets half of any gates to spare.
        root = round((1.5 - 0.88 * self._reach) * self.instrument.memory_dim)
        spare = length - root - self.instrument.bits * 4 ** len(self.instrument.memory) // 4
        root = max(1, root + max(0, spare) // 2 + offset)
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
