import numpy as np
import pytest
import scipy.integrate
import scipy.linalg
import scipy.stats

import qcircsim as qs
from qcircsim import dynamics
from tests.dynamics.systems import (
    EXCITED,
    LOWER,
    X,
    Z,
    annihilator,
    assert_within_sampling_error,
    atom,
    exact_states,
    random_operators,
)


@pytest.mark.parametrize(("size", "channels"), [(2, 1), (3, 0), (5, 3)])
def test_the_mean_solves_the_master_equation(size, channels):
    hamiltonian, jumps, state = random_operators(size, channels, seed=size)
    times, observables = np.array([1, 1.3, 2.9, 5]), [hamiltonian, *jumps]
    system = dynamics.Lindbladian(hamiltonian, jumps)
    result = dynamics.trajectories(
        system, state, times, count=8000, observables=observables, seed=1
    )
    exact = exact_states(hamiltonian, jumps, state, times)
    assert_within_sampling_error(result, np.einsum("oij,tji->ot", observables, exact))
    means = dynamics.trajectories(system, state, times, count=8000, seed=1).mean_states
    np.testing.assert_allclose(dynamics.expect(observables, means), result.expectations, atol=1e-12)


def test_time_dependent_operators():
    hamiltonian, jumps, state = random_operators(3, 2, seed=4)
    system = dynamics.Lindbladian(
        [[hamiltonian, np.cos]], [[jumps[0], lambda t: 2.0 * (t > 1.5)], lambda t: t * jumps[1]]
    )
    times = np.linspace(0, 2, 5)
    result = dynamics.trajectories(system, state, times, count=3000, observables=jumps, seed=2)
    assert_within_sampling_error(
        result, dynamics.expect(jumps, dynamics.evolve(system, state, times))
    )
    when, channels = np.concatenate(result.jump_times), np.concatenate(result.jump_channels)
    assert 1.5 < when[channels == 0].min() < 1.51


def test_a_large_sparse_cavity_decays():
    lower, times = annihilator(300), np.linspace(0, 1, 4)
    number = lower.T @ lower
    system = dynamics.Lindbladian(number, [lower])
    result = dynamics.trajectories(
        system, np.eye(300)[40], times, count=60, observables=[number], seed=3
    )
    assert_within_sampling_error(result, 40 * np.exp(-times))
    assert np.mean([40 - len(each) for each in result.jump_times]) == pytest.approx(
        result.expectations[0, -1]
    )


def test_waiting_times_are_those_of_resonance_fluorescence():
    result = dynamics.trajectories(atom(2, 1), [1, 0], [0, 20_000], count=1, seed=4)
    grid, beat = np.linspace(0, 60, 60_001), np.sqrt(4 - 0.25)
    density = 4 / beat**2 * np.exp(-grid / 2) * np.sin(beat * grid / 2) ** 2
    cumulative = scipy.integrate.cumulative_trapezoid(density, grid, initial=0)
    gaps = np.diff(result.jump_times[0], prepend=0)
    assert scipy.stats.kstest(gaps, lambda gap: np.interp(gap, grid, cumulative)).pvalue > 0.01


def test_a_stiff_system_has_exact_jump_times():
    fast, slow = np.zeros((2, 3, 3))
    fast[1, 2], slow[0, 1] = 1e3, 1e-2
    system = dynamics.Lindbladian(None, [fast, slow])
    result = dynamics.trajectories(system, [0, 0, 1], [0, 3e5], count=2000, seed=5)
    assert np.all(np.array(result.jump_channels) == [0, 1])
    for waits, rate in zip(np.diff(result.jump_times, prepend=0).T, [1e6, 1e-4], strict=True):
        assert scipy.stats.kstest(waits * rate, "expon").pvalue > 0.01


def test_a_fast_hamiltonian_does_not_disturb_a_slow_decay():
    system = dynamics.Lindbladian(1e8 * Z, [LOWER])
    result = dynamics.trajectories(system, [0, 1], np.linspace(0, 20, 201), count=2000, seed=6)
    assert scipy.stats.kstest(np.ravel(result.jump_times), "expon").pvalue > 0.01


def test_each_path_follows_from_its_record():
    times = np.linspace(0, 6, 13)
    result = dynamics.trajectories(
        atom(), [1, 0], times, count=5, observables=[Z], seed=6, keep_paths=True, tolerance=1e-10
    )
    for jumps, states in zip(result.jump_times, result.states, strict=True):
        for time, state in zip(times, states, strict=True):
            wait = time - max([0, *jumps[jumps < time]])
            expected = scipy.linalg.expm((-1j * X - EXCITED / 2) * wait)[:, 0]
            assert abs(np.vdot(expected, state)) == pytest.approx(
                np.linalg.norm(expected), abs=1e-12
            )
    np.testing.assert_allclose(result.values.mean(axis=1), result.expectations)


def test_a_seed_gives_one_result_on_any_number_of_threads(monkeypatch):
    def run(threads, seed):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        return dynamics.trajectories(atom(), [1, 0], [0, 2, 4], count=700, observables=Z, seed=seed)

    np.testing.assert_array_equal(run(1, 7).expectations, run(3, 7).expectations)
    assert np.any(run(1, 7).expectations != run(1, 8).expectations)
    assert "700 trajectories" in repr(run(1, 7))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"count": 0}, "count"), ({"count": 10**9}, "limit"), ({"observables": [np.eye(3)]}, "2 x 2")],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(qs.InputError, match=message):
        dynamics.trajectories(dynamics.Lindbladian(X, LOWER), [1, 0], [0, 1], **options)
