"""`evolve` and `trajectories` against QuTiP at its best settings, on one thread."""

import math
import os
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple
from unittest import mock

import numpy as np
import qutip
from threadpoolctl import threadpool_limits

from experiments.benchmarks.harness import Table, seconds, side_by_side
from qcircsim import dynamics
from qcircsim.support.arguments import Array

TIMES = np.linspace(0, 10, 101)
# `mesolve` gets the loosest of these tolerances that keeps it within ACCURACY.
TOLERANCES = [1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10]
ACCURACY = 1e-6
METHODS = ["adams", "dop853", "vern7", "vern9", "tsit5", "diag"]
FINALISTS = 3


class Problem(NamedTuple):
    """It starts in level 0."""

    name: str
    hamiltonian: qutip.Qobj | qutip.QobjEvo
    jump: qutip.Qobj

    @property
    def size(self) -> int:
        return self.jump.shape[0]

    def system(self) -> dynamics.Lindbladian:
        """Building it is part of our time, as building its own is part of QuTiP's."""
        return dynamics.Lindbladian(self.hamiltonian, [self.jump])


class Setting(NamedTuple):
    """One way to run QuTiP."""

    method: str
    storage: str
    matrix_form: bool = False

    def arguments(self, problem: Problem, times: Array = TIMES) -> tuple:
        hamiltonian, jump = (each.to(qutip.data.to.parse(self.storage)) for each in problem[1:])
        return hamiltonian, qutip.basis(problem.size), times, [jump]

    def options(self, tolerance: float) -> dict[str, object]:
        steps = {"atol": tolerance / 100, "rtol": tolerance, "nsteps": 10**7}
        return {"method": self.method} | ({} if self.method == "diag" else steps)

    def __str__(self) -> str:
        return f"{self.method}, {self.storage}" + ", matrix form" * self.matrix_form


def cavity(size: int) -> Problem:
    a = qutip.destroy(size)
    return Problem(f"Cavity, D = {size}", 0.1 * a.dag() ** 2 * a**2 + 1.5 * (a + a.dag()), a)


def settings(problem: Problem, forms: list[bool], quick: bool) -> list[Setting]:
    """All that can work. A large superoperator can be neither dense nor diagonalized."""
    is_sparse = np.count_nonzero(problem.jump.full()) <= problem.size
    can_diagonalize = problem.size <= 20 and isinstance(problem.hamiltonian, qutip.Qobj)
    return [
        Setting(method, storage, matrix_form)
        for method, storage, matrix_form in product(METHODS, ["csr", "dia", "dense"], forms)
        if not (method == "diag" and (matrix_form or not can_diagonalize))
        and (matrix_form or problem.size <= 20 or (is_sparse and storage != "dense"))
    ][: 1 if quick else None]


def best_time(work: Callable[[], object]) -> float:
    times = [seconds(work)]
    while sum(times) < 0.05:
        times.append(seconds(work))
    return min(times)


def mesolve(problem: Problem, setting: Setting, tolerance: float, times: Array = TIMES) -> Callable:
    options = setting.options(tolerance) | {
        "normalize_output": False,
        "matrix_form": setting.matrix_form,
    }
    return partial(qutip.mesolve, *setting.arguments(problem, times), options=options)


def our_states(problem: Problem, start: qutip.Qobj) -> Array:
    return dynamics.evolve(problem.system(), start, TIMES)


def states_of(solve: Callable) -> Array:
    return np.array([state.full() for state in solve().states])


def best_mesolve(problem: Problem, exact: Array, quick: bool) -> tuple[Callable, float, Setting]:
    """The fastest call that is accurate enough, its error and its setting."""
    heat = TIMES if problem.size <= 20 else TIMES[:3]
    ranked = sorted(
        settings(problem, [False, True], quick),
        key=lambda setting: best_time(mesolve(problem, setting, ACCURACY, heat)),
    )
    finalists = []
    for setting in ranked[:FINALISTS]:
        for tolerance in TOLERANCES:
            solve = mesolve(problem, setting, tolerance)
            if (error := np.abs(states_of(solve) - exact).max()) < ACCURACY:
                finalists.append((solve, error, setting))
                break
    return min(finalists, key=lambda finalist: best_time(finalist[0]))


def compare_master_equations(problems: list[Problem], quick: bool) -> None:
    table = Table(
        f"The master equation to t = 10, with 101 states, each within {ACCURACY:g}",
        ["System", "evolve, ms", "Its error", "mesolve, ms", "Its error", "Its best", "Ratio"],
    )
    for problem in problems:
        exact = states_of(mesolve(problem, Setting("vern9", "csr", matrix_form=True), 1e-11))
        theirs, their_error, setting = best_mesolve(problem, exact, quick)

        ours = partial(our_states, problem, qutip.basis(problem.size))
        our_error = np.abs(ours() - exact).max()
        our_time, their_time = side_by_side(ours, theirs, rounds=3 if problem.size > 20 else 101)
        cells = 1e3 * our_time, our_error, 1e3 * their_time, their_error, setting
        table.add(problem.name, *cells, their_time / our_time)


def our_photons(problem: Problem, count: int) -> Array:
    number = problem.jump.dag() * problem.jump
    return dynamics.trajectories(
        problem.system(),
        qutip.basis(problem.size),
        TIMES,
        count=count,
        observables=[number],
        seed=1,
    ).expectations[0]


def their_photons(problem: Problem, setting: Setting, count: int) -> Array:
    """QuTiP's tolerance is loosened to 1e-4, which the sampling error hides. Ours stays 1e-6."""
    number = (problem.jump.dag() * problem.jump).to(setting.storage)
    options = setting.options(1e-4) | {"progress_bar": False}
    return qutip.mcsolve(
        *setting.arguments(problem), e_ops=[number], ntraj=count, seeds=1, options=options
    ).expect[0]


def compare_trajectories(problems: list[Problem], quick: bool) -> None:
    count, heat = (10, 2) if quick else (1000, 40)
    table = Table(
        f"{count:,} jump trajectories to t = 10, and the rms error of their photon number",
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
        exact = dynamics.expect(
            problem.jump.dag() * problem.jump, our_states(problem, qutip.basis(problem.size))
        )
        setting = min(
            settings(problem, [False], quick),
            key=lambda setting: best_time(partial(their_photons, problem, setting, heat)),
        )
        solvers = (
            partial(our_photons, problem, count),
            partial(their_photons, problem, setting, count),
        )
        our_error, their_error = (np.sqrt(np.mean((solve() - exact) ** 2)) for solve in solvers)
        our_time, their_time = side_by_side(*solvers)
        cells = round(1e3 * our_time), our_error, round(1e3 * their_time), their_error, setting
        table.add(problem.name, *cells, their_time / our_time)


def main(*, quick: bool) -> None:
    qubit = Problem("Driven qubit", qutip.sigmax(), qutip.destroy(2))
    drive = qutip.QobjEvo([qutip.sigmaz(), [qutip.sigmax(), lambda t: math.cos(2 * t)]])
    modulated = Problem("Qubit, drive cos 2t", drive, qutip.destroy(2))
    hamiltonian, jump = qutip.rand_herm(40, density=1, seed=1), qutip.rand_unitary(40, seed=2)
    scrambled = Problem("Dense random, D = 40", hamiltonian, jump)
    small = [qubit] if quick else [qubit, cavity(20)]
    with threadpool_limits(1), mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        compare_trajectories(small, quick)
        compare_master_equations(
            small if quick else [*small, cavity(100), scrambled, modulated], quick
        )
