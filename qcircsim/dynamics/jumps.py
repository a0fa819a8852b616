"""Quantum-jump trajectories: the states of a system whose every jump is detected."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from qcircsim.dynamics.flow_kernels import Blocks, Flow
from qcircsim.dynamics.flows import plain_blocks, plan_flow
from qcircsim.dynamics.jump_kernels import unravel
from qcircsim.dynamics.lindbladian import Lindbladian, check_system
from qcircsim.dynamics.operators import (
    Matrix,
    OperatorLike,
    checked_state,
    checked_tolerance,
    draw_vectors,
)
from qcircsim.dynamics.pieces import smooth_pieces
from qcircsim.dynamics.results import Averager, Trajectories
from qcircsim.dynamics.steppers import Report
from qcircsim.dynamics.superoperators import Operators
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator
from qcircsim.support.progress import progress
from qcircsim.support.threads import serial_blas, thread_map

# Each batch has its own random stream, so the result does not depend on the number of threads.
BATCH_ENTRIES = 2048
# A block of states stays in the cache, but holds enough times to be worth a call of the kernel.
BLOCK_ENTRIES, MIN_BLOCK_TIMES = 2**15, 4


@dataclass(frozen=True, eq=False, repr=False)
class JumpTrajectories(Trajectories):
    """Trajectories with their jump records.

    Attributes:
        jump_times: For each trajectory, the times of its jumps.
        jump_channels: For each trajectory, the index of the operator of each jump.
    """

    jump_times: list[Array]
    jump_channels: list[Array]

    def _details(self) -> list[str]:
        return [f"{sum(map(len, self.jump_times)) / self.count:.4g} jumps per trajectory"]


def trajectories(
    system: Lindbladian,
    state: OperatorLike,
    times: ArrayLike,
    *,
    count: int = 1000,
    observables: Iterable[OperatorLike] | None = None,
    seed: Seed = None,
    keep_paths: bool = False,
    tolerance: float = 1e-6,
) -> JumpTrajectories:
    """d psi = K psi dt between jumps, and psi -> L_k psi at the rate |L_k psi|^2.

    Jumps happen in continuous time, so ``times`` only says when to look.

    Args:
        system: The Lindblad equation that the mean state solves.
        state: A vector, or a density matrix whose eigenvectors are drawn, at ``times[0]``.
        times: Increasing times, with any spacing.
        count: The number of trajectories.
        observables: The operators to average. Without any, the mean states are returned.
        seed: An integer or a generator.
        keep_paths: Whether to return each trajectory's states and expectations too.
        tolerance: The error to aim for in each trajectory, besides the sampling error.
    """
    check_system(system)
    averager = Averager(system.dim, times, count, observables, keep_paths)
    ensemble = _Ensemble(checked_state(state, system.dim), averager.count, generator(seed))
    span = averager.times[-1] - averager.times[0]
    with serial_blas(), progress("Unravelling", span * averager.count) as report:
        blocks = ensemble.run(system, averager.times, checked_tolerance(tolerance), report)
        fields = averager.fields(blocks)
    jump_times, jump_channels = ensemble.records()
    return JumpTrajectories(**fields, jump_times=jump_times, jump_channels=jump_channels)


class _Ensemble:
    """All the trajectories, which advance together by a block of times."""

    def __init__(self, state: Array, count: int, rng: np.random.Generator) -> None:
        self.states, self.floors = draw_vectors(state, count, rng), rng.random(count)
        self.batch = max(BATCH_ENTRIES // max(len(state), 4), 1)
        self.streams = rng.spawn(-(-count // self.batch))
        self.events, self.recorded = [np.empty(0)], 0

    def run(
        self, system: Lindbladian, times: Array, tolerance: float, report: Report
    ) -> Iterator[Array]:
        yield self.states[None].copy()
        for piece in smooth_pieces(system, times, tolerance):
            drift = piece.fit(lambda operators: operators.drift).on_pairs()
            flow = plan_flow(drift, piece.grid, piece.tolerance, len(self.states))
            jumps = plain_blocks(piece.fit(_stacked_jumps).on_pairs())
            stride = max(BLOCK_ENTRIES // self.states.size, MIN_BLOCK_TIMES)
            for begin in range(0, len(piece.grid) - 1, stride):
                path = self._advance(flow, jumps, piece.grid[begin : begin + stride + 1], report)
                yield path[: piece.outputs - begin]

    def records(self) -> tuple[list[Array], list[Array]]:
        owners, times, channels = np.concatenate(self.events).reshape(-1, 3).T
        order = np.argsort(owners, kind="stable")
        edges = np.searchsorted(owners[order], np.arange(len(self.states) + 1)).tolist()
        times, channels = times[order], channels[order].astype(int)
        spans = list(map(slice, edges, edges[1:]))
        return [times[span] for span in spans], [channels[span] for span in spans]

    def _advance(self, flow: Flow, jumps: Blocks, times: Array, report: Report) -> Array:
        path = np.empty((len(times) - 1, *self.states.shape), complex)

        def run_batch(batch: int) -> Array:
            rows = slice(batch * self.batch, (batch + 1) * self.batch)
            states, floors = self.states[rows].view(float), self.floors[rows]
            rng, out = self.streams[batch], path.view(float)
            events = unravel(flow, jumps, times, states, floors, rng, out, rows.start, room)
            report((times[-1] - times[0]) * len(states))
            limits.RESULT.check("The jump record", self.recorded + len(events) * len(self.streams))
            return events

        room = (limits.RESULT.maximum - self.recorded) // len(self.streams)
        self.events.append(np.concatenate(thread_map(run_batch, range(len(self.streams)))))
        self.recorded += len(self.events[-1])
        return path


def _stacked_jumps(operators: Operators) -> Matrix:
    """The jump operators one above another. A closed system gets one that is zero."""
    jumps = operators.jumps or (0 * operators.hamiltonian,)
    if any(map(scipy.sparse.issparse, jumps)):
        return scipy.sparse.vstack(list(map(scipy.sparse.csr_array, jumps)))
    return np.vstack(jumps)
