import numpy as np
import pytest
import qutip
import scipy.stats
from numpy.polynomial.hermite_e import hermegauss

import qcircsim as qs
from qcircsim import dynamics
from qcircsim.dynamics import diffusion
from tests.dynamics.systems import (
    LOWER,
    PLUS,
    X,
    Z,
    assert_within_sampling_error,
    atom,
    exact_states,
    random_operators,
)


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize(("pure", "efficiency"), [(True, 1), (False, 1), (True, [0.6, 0])])
def test_the_mean_solves_the_master_equation(linear, pure, efficiency):
    hamiltonian, jumps, state = random_operators(3, 2, seed=0)
    state, times = np.diag([0.0, 1, 0]) if pure else state, np.array([0, 0.3, 1])
    result = dynamics.diffusive_trajectories(
        dynamics.Lindbladian(hamiltonian, jumps),
        state[1] if pure else state,
        times,
        count=1500,
        observables=jumps,
        seed=1,
        tolerance=3e-3,
        linear=linear,
        efficiency=efficiency,
    )
    exact = exact_states(hamiltonian, jumps, state, times)
    assert_within_sampling_error(result, np.einsum("oij,tji->ot", jumps, exact))
    assert np.allclose(result.weights, 1) != linear


def scheme_mean(system, state, times, tolerance, efficiency=1.0):
    """The exact mean of the linear scheme, by Gauss-Hermite quadrature over its noise."""
    nodes, weights = hermegauss(3)
    for measurements, _ in diffusion.measurement_steps(
        system, np.array(times, float), tolerance, system.efficiencies(efficiency)
    ):
        for measurement in measurements:
            branches, _ = measurement.measure(np.array([state] * 3, complex), nodes, True)
            state = np.tensordot(weights / weights.sum(), branches, 1)
    return state


def hard_systems():
    hamiltonian, jumps, state = random_operators(4, 2, seed=5)
    excited = np.diag([0.0, 1])
    yield dynamics.Lindbladian(hamiltonian, jumps), state, 2, 0.7
    yield dynamics.Lindbladian(20 * X, [LOWER]), excited, 1, 1
    yield dynamics.Lindbladian(X, [3 * Z]), excited, 1, 1
    yield atom(2e-6, 1e-6), excited, 3e6, 1
    yield dynamics.Lindbladian([Z, [X, np.cos]], [[LOWER, lambda t: np.sin(3 * t)]]), excited, 2, 1


@pytest.mark.parametrize(("system", "state", "end", "efficiency"), list(hard_systems()))
def test_the_bias_is_within_the_tolerance_and_of_second_order(system, state, end, efficiency):
    exact = dynamics.evolve(system, state, [0, end])[-1]
    coarse, fine = (
        np.abs(scheme_mean(system, state, [0, end], tolerance, efficiency) - exact).max()
        for tolerance in (1e-3, 1e-4)
    )
    assert fine < 1e-4
    assert 6 < coarse / fine < 14


@pytest.mark.parametrize(("state", "efficiency"), [(PLUS, 1), (np.eye(2) / 2, 1), (PLUS, 0.4)])
def test_a_measurement_of_z_follows_bayes_rule(state, efficiency):
    system = dynamics.Lindbladian(None, [Z])
    result = dynamics.diffusive_trajectories(
        system,
        state,
        [0, 0.2, 0.5],
        observables=[Z],
        seed=2,
        keep_paths=True,
        efficiency=efficiency,
    )
    signals, shift = result.records.sum(axis=(1, 2)), np.sqrt(efficiency)
    assert np.abs(result.values[0, :, -1] - np.tanh(2 * shift * signals)).mean() < 0.01
    noise = scipy.stats.norm(scale=np.sqrt(0.5))
    law = scipy.stats.kstest(signals, lambda y: (noise.cdf(y - shift) + noise.cdf(y + shift)) / 2)
    assert law.pvalue > 0.01


def test_a_path_is_the_one_that_qutip_infers_from_its_record():
    times = np.linspace(0, 2, 1001)
    result = dynamics.diffusive_trajectories(
        atom(), [1, 0], times, count=1, observables=[X, Z], seed=3, keep_paths=True
    )
    options = {"dt": times[1], "method": "milstein", "store_measurement": "start"}
    solver = qutip.SMESolver(qutip.Qobj(X), [qutip.Qobj(LOWER)], False, options=options)
    theirs = solver.run_from_experiment(
        qutip.fock_dm(2, 0),
        times,
        result.records[0] / times[1],
        e_ops=[qutip.sigmax(), qutip.sigmaz()],
        measurement=True,
    )
    np.testing.assert_allclose(result.values[:, 0], theirs.expect, atol=0.02)


def test_collapsed_weights_are_reported():
    with pytest.warns(RuntimeWarning, match="collapsed"):
        dynamics.diffusive_trajectories(
            dynamics.Lindbladian(X, [Z]), PLUS, [0, 10], linear=True, seed=4
        )


def test_bad_input_is_named():
    with pytest.raises(qs.InputError, match="jump operator"):
        dynamics.diffusive_trajectories(dynamics.Lindbladian(X), PLUS, [0, 1])
    with pytest.raises(qs.InputError, match="efficiency"):
        dynamics.diffusive_trajectories(atom(), PLUS, [0, 1], efficiency=80)
    with pytest.raises(qs.InputError, match="time steps"):
        dynamics.diffusive_trajectories(atom(1, 1e9), PLUS, [0, 1])
