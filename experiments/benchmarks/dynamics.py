"""`evolve` and `trajectories` against QuTiP at its best settings, on one thread."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from unittest import mock

import numpy as np
import qutip
from threadpoolctl import threadpool_limits

from experiments.benchmarks.harness import Table, seconds, side_by_side
from qcircsim import dynamics
from qcircsim.support.arguments import Array

TIMES = np.linspace(0, 10, 101)
# Each solver of the master equation gets the loosest tolerance that keeps it within this error.
ACCURACY = 1e-6
TOLERANCES = [1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10]
METHODS = ["adams", "dop853", "vern7", "vern9", "tsit5", "diag"]


@dataclass(frozen=True)
class Problem:
    name: str
    hamiltonian: qutip.Qobj
    jump: qutip.Qobj

    @property
    def size(self) -> int:
        return self.jump.shape[0]

    def arguments(self, storage: str = "csr") -> tuple[qutip.Qobj, qutip.Qobj, Array, list]:
        """In the order of QuTiP's solvers."""
        return self.hamiltonian.to(storage), qutip.basis(self.size), TIMES, [self.jump.to(storage)]

    def system(self) -> dynamics.Lindbladian:
        return dynamics.Lindbladian(self.hamiltonian, [self.jump])

    def qutip_settings(self, quick: bool) -> Iterator[tuple[str, str]]:
        storages = ["csr", "dia"] + ["dense"] * (self.size <= 20)
        methods = METHODS if self.size <= 20 else METHODS[:-1]  # `diag` would take hours.
        return iter([("adams", "csr")]) if quick else product(methods, storages)


def cavity(size: int) -> Problem:
    a = qutip.destroy(size)
    return Problem(f"Cavity, D = {size}", 0.1 * a.dag() ** 2 * a**2 + 1.5 * (a + a.dag()), a)


QUBIT = Problem("Driven qubit", qutip.sigmax(), qutip.destroy(2))


def our_states(problem: Problem, tolerance: float) -> Array:
    return dynamics.evolve(problem.system(), qutip.basis(problem.size), TIMES, tolerance=tolerance)


def qutip_states(arguments: tuple, method: str, tolerance: float) -> list[qutip.Qobj]:
    options = {"method": method, "normalize_output": False}
    if method != "diag":
        options |= {"atol": tolerance / 100, "rtol": tolerance, "nsteps": 10**7}
    return qutip.mesolve(*arguments, options=options).states


def state_error(states: Array | list[qutip.Qobj], reference: Array) -> float:
    return (
        float(np.abs([each.full() for each in states] - reference).max())
        if isinstance(states, list)
        else float(np.abs(states - reference).max())
    )


def loosest(solve: Callable, reference: Array) -> tuple[Callable, float]:
    """The solver at the loosest tolerance that is accurate enough, and its error there."""
    for tolerance in TOLERANCES:
        if (error := state_error(solve(tolerance), reference)) < ACCURACY:
            break
    return partial(solve, tolerance), error


def best_time(work: Callable[[], object], budget: float = 0.1) -> float:
    times = [seconds(work)]
    while sum(times) < budget:
        times.append(seconds(work))
    return min(times)


def compare_master_equations(problems: list[Problem], quick: bool) -> None:
    table = Table(
        f"The master equation to t = 10, with 101 states, each within {ACCURACY:g}",
        ["System", "evolve, ms", "Its error", "mesolve, ms", "Its error", "Its best", "Ratio"],
    )
    for problem in problems:
        reference = np.array([s.full() for s in qutip_states(problem.arguments(), "vern9", 1e-11)])
        tuned = {}
        for method, storage in problem.qutip_settings(quick):
            solve = partial(qutip_states, problem.arguments(storage), method)
            tuned[f"{method}, {storage}"] = loosest(solve, reference)
        best = min(tuned, key=lambda name: best_time(tuned[name][0]))
        (theirs, their_error), ours = tuned[best], partial(our_states, problem, 1e-8)
        our_error = state_error(ours(), reference)
        rounds = 1 if quick else 3 if problem.size > 20 else 51
        our_time, their_time = side_by_side(ours, theirs, rounds=rounds)
        cells = 1e3 * our_time, our_error, 1e3 * their_time, their_error, best
        table.add(problem.name, *cells, their_time / our_time)


def our_jumps(problem: Problem, count: int) -> Array:
    number, start = problem.jump.dag() * problem.jump, qutip.basis(problem.size)
    return dynamics.trajectories(
        problem.system(), start, TIMES, count=count, observables=[number], seed=1
    ).expectations[0]


def qutip_jumps(problem: Problem, method: str, storage: str, count: int) -> Array:
    """Its tolerances are loosened to 1e-4, which the sampling error hides. Ours stays at 1e-6."""
    options = {"method": method, "progress_bar": False}
    options |= {} if method == "diag" else {"atol": 1e-6, "rtol": 1e-4}
    number = (problem.jump.dag() * problem.jump).to(storage)
    arguments = problem.arguments(storage)
    return qutip.mcsolve(*arguments, e_ops=[number], ntraj=count, seeds=1, options=options).expect[
        0
    ]


def compare_trajectories(problems: list[Problem], quick: bool) -> None:
    count, trial = (10, 2) if quick else (1000, 30)
    table = Table(
        f"{count:,} jump trajectories to t = 10. The error is the mean photon number's, rms",
        [
            "System",
            "trajectories, ms",
            "Its error",
            "mcsolve, ms",
            "Its error",
            "Its best",
            "Ratio",
        ],
    )
    for problem in problems:
        exact = dynamics.expect(problem.jump.dag() * problem.jump, our_states(problem, 1e-8))[0]
        best = min(
            problem.qutip_settings(quick),
            key=lambda settings: best_time(partial(qutip_jumps, problem, *settings, trial)),
        )
        solvers = partial(our_jumps, problem, count), partial(qutip_jumps, problem, *best, count)
        our_error, their_error = (np.sqrt(np.mean((solve() - exact) ** 2)) for solve in solvers)
        our_time, their_time = side_by_side(*solvers, rounds=1 if quick else 5)
        cells = 1e3 * our_time, our_error, 1e3 * their_time, their_error, ", ".join(best)
        table.add(problem.name, *cells, their_time / our_time)


def main(*, quick: bool) -> None:
    small = [QUBIT] if quick else [QUBIT, cavity(20)]
    with threadpool_limits(1), mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        compare_trajectories(small, quick)
        compare_master_equations(small if quick else [*small, cavity(100)], quick)
