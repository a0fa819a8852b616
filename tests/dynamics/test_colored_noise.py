import numpy as np
import pytest
import scipy.linalg

import qcircsim as qs
from qcircsim import dynamics
from tests.dynamics.systems import (
    LOWER,
    PLUS,
    X,
    Z,
    assert_within_sampling_error,
    exact_states,
    random_hermitian,
    random_operators,
)


@pytest.mark.parametrize(("strength", "gamma"), [(0.5, 1), (0.5, 1e-3), (0.5, 1e4), (3, 2)])
def test_commuting_noise_has_a_closed_form(strength, gamma):
    system, times = dynamics.ColoredNoise(Z, strength * Z, gamma), np.linspace(0, 10, 6)
    decay = np.exp(2 * strength**2 * np.expm1(-gamma * times) / gamma)
    states = dynamics.evolve_with_memory(system, PLUS, times)
    np.testing.assert_allclose(2 * states[:, 0, 1], decay * np.exp(-2j * times), atol=1e-8)
    paths = dynamics.colored_trajectories(system, PLUS, times, count=4000, observables=X, seed=1)
    assert_within_sampling_error(paths, decay * np.cos(2 * times))


def test_depth_1_is_the_papers_approximation():
    system = dynamics.ColoredNoise(None, Z / 2, 1)
    coherence = {
        depth: 2 * dynamics.evolve_with_memory(system, PLUS, [0, 10], depth=depth)[-1, 0, 1].real
        for depth in (0, 1, 12)
    }
    # The paper's equation for the coherence c, with its memory integral m as a second variable:
    # c' = -c / 2 + m / 2 and m' = c - 3 m / 2.
    paper = scipy.linalg.expm(10 * np.array([[-0.5, 0.5], [1, -1.5]]))[0, 0]
    assert coherence[0] == pytest.approx(np.exp(-5))
    assert coherence[1] == pytest.approx(paper)
    assert coherence[12] == pytest.approx(np.exp(np.expm1(-10) / 2), abs=1e-10)


@pytest.mark.parametrize("driven", [False, True])
def test_trajectories_and_the_hierarchy_agree(driven):
    hamiltonian, observables, state = random_operators(3, 2, seed=1)
    coupling, times = 0.6 * random_hermitian(3, np.random.default_rng(2)), np.linspace(0, 2, 4)
    if driven:
        hamiltonian, coupling = [[hamiltonian, np.cos]], [[coupling, lambda t: 1 - t / 3]]
    system = dynamics.ColoredNoise(hamiltonian, coupling, 1.5)
    paths = dynamics.colored_trajectories(
        system, state, times, count=10_000, observables=observables, seed=3, tolerance=1e-3
    )
    states = dynamics.evolve_with_memory(system, state, times, tolerance=1e-5)
    assert_within_sampling_error(paths, dynamics.expect(observables, states))
    memory = np.exp(-1.5 * np.abs(np.subtract.outer(times, times))) / 3
    np.testing.assert_allclose(np.cov(paths.noise.T), memory, atol=0.02)


def test_noise_that_never_forgets_is_white():
    hamiltonian, _, state = random_operators(2, 0, seed=4)
    states = dynamics.evolve_with_memory(dynamics.ColoredNoise(hamiltonian, X, 1e-9), state, [0, 1])
    np.testing.assert_allclose(states, exact_states(hamiltonian, [X], state, [0, 1]), atol=1e-8)


def test_bad_input_is_named():
    with pytest.raises(qs.InputError, match="coupling must be Hermitian"):
        dynamics.ColoredNoise(Z, LOWER, 1)
    with pytest.raises(qs.InputError, match="gamma"):
        dynamics.ColoredNoise(Z, X, 0)
    with pytest.raises(qs.InputError, match="ColoredNoise"):
        dynamics.evolve_with_memory(dynamics.Lindbladian(Z), PLUS, [0, 1])
