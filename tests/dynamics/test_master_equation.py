import numpy as np
import pytest
import qutip
import scipy.sparse

import qcircsim as qs
from qcircsim import dynamics
from tests.dynamics.systems import (
    EXCITED,
    LOWER,
    PLUS,
    X,
    Z,
    annihilator,
    atom,
    exact_states,
    random_operators,
)

TIGHT = {"atol": 1e-12, "rtol": 1e-11, "nsteps": 10**6}


def mesolve(hamiltonian, jumps, state, times):
    result = qutip.mesolve(hamiltonian, qutip.Qobj(state), times, jumps, options=TIGHT)
    return np.array([each.full() for each in result.states])


# The larger sizes have a sparse superoperator, or none.
@pytest.mark.parametrize(("size", "channels"), [(1, 1), (2, 1), (3, 0), (5, 3), (11, 1), (24, 2)])
def test_random_systems_agree_with_qutip(size, channels):
    hamiltonian, jumps, state = random_operators(size, channels, seed=size)
    times = np.array([0.5, 0.6, 1.7, 1.71, 4])
    ours = dynamics.evolve(dynamics.Lindbladian(hamiltonian, jumps), state, times)
    theirs = (
        state[None]
        if size == 1
        else mesolve(qutip.Qobj(hamiltonian), list(map(qutip.Qobj, jumps)), state, times)
    )
    assert np.abs(ours - theirs).max() < 1e-8


@pytest.mark.parametrize("size", [3, 24])
def test_time_dependent_systems_agree_with_qutip(size):
    hamiltonian, jumps, state = random_operators(size, 2, seed=1)
    drive = qutip.Qobj(random_operators(size, 0, seed=2)[0])
    first, second = map(qutip.Qobj, jumps)
    terms = [qutip.Qobj(hamiltonian), [drive, lambda t: np.cos(3 * t)]]
    noises = [[first, lambda t: np.exp(-t + 1j * t)], second]
    times = np.linspace(0, 1.5, 4)
    expected = mesolve(terms, noises, state, times)
    forms = [(terms, noises), (qutip.QobjEvo(terms), [lambda t: np.exp(-t) * jumps[0], jumps[1]])]
    for form in forms:
        ours = dynamics.evolve(dynamics.Lindbladian(*form), state, times)
        assert np.abs(ours - expected).max() < 1e-8


@pytest.mark.parametrize(
    "convert", [np.array, scipy.sparse.csr_array, scipy.sparse.dia_matrix, qutip.Qobj]
)
def test_a_large_cavity_stays_coherent(convert):
    lower, times = annihilator(70), np.linspace(0, 3, 7)
    cavity = dynamics.Lindbladian(convert(lower + lower.T), [convert(lower)])
    states = dynamics.evolve(cavity, qutip.basis(70), times)
    field = dynamics.expect([convert(lower)], states)[0]
    np.testing.assert_allclose(field, -2j * (1 - np.exp(-times / 2)), atol=1e-8)


def test_a_large_cavity_follows_a_changing_drive():
    lower, times = scipy.sparse.csr_array(annihilator(70)), np.linspace(0, 3, 4)
    cavity = dynamics.Lindbladian([lower + lower.T, np.cos], [lower])
    expected = -0.4j * (np.cos(times) + 2 * np.sin(times) - np.exp(-times / 2))
    states = dynamics.evolve(cavity, qutip.basis(70), times)
    np.testing.assert_allclose(dynamics.expect([lower], states)[0], expected, atol=1e-8)
    # A jump leaves a coherent state as it is, so each trajectory is the mean.
    paths = dynamics.trajectories(
        cavity, qutip.basis(70), times, count=5, observables=lower, seed=1
    )
    np.testing.assert_allclose(paths.expectations[0], expected, atol=1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e9])
def test_the_unit_of_time_does_not_matter(unit):
    times = np.linspace(0, 5, 6)
    system = dynamics.Lindbladian(None, [lambda t: np.sqrt((1 + t / unit) / unit) * LOWER])
    states = dynamics.evolve(system, [0, 1], times * unit)
    np.testing.assert_allclose(states[:, 1, 1], np.exp(-times - times**2 / 2), atol=1e-8)
    states = dynamics.evolve(atom(2 / unit, 1 / unit), EXCITED, times * unit)
    np.testing.assert_allclose(states, exact_states(X, [LOWER], EXCITED, times), atol=1e-9)


def test_a_stiff_system_shows_the_zeno_effect():
    times = np.array([0, *np.geomspace(1e-3, 1e5, 9)])
    states = dynamics.evolve(dynamics.Lindbladian(X, [200 * Z]), [1, 0], times)
    slow, fast = -4e4 + np.sqrt(16e8 - 4) * np.array([1, -1])
    slow = 4 / fast
    expected = (fast * np.exp(slow * times) - slow * np.exp(fast * times)) / (fast - slow)
    np.testing.assert_allclose(dynamics.expect([Z], states)[0], expected, atol=1e-7)


def test_a_large_stiff_cavity_settles():
    lower = annihilator(50)
    cavity = dynamics.Lindbladian(5e5 * (lower + lower.T), [1e3 * lower])
    states = dynamics.evolve(cavity, np.eye(50)[0], [0, 2e-6, 1], tolerance=1e-4)
    np.testing.assert_allclose(
        dynamics.expect(lower, states)[0], [0, 1j / np.e - 1j, -1j], atol=1e-4
    )


def test_a_stiff_time_dependent_system_follows_its_steady_state():
    system = dynamics.Lindbladian(lambda t: 1e7 * np.sin(t) * X, [np.sqrt(1e7) * LOWER])
    excited = dynamics.evolve(system, [1, 0], [0, 1])[-1, 1, 1]
    assert excited == pytest.approx(4 * np.sin(1) ** 2 / (1 + 8 * np.sin(1) ** 2), abs=1e-6)


@pytest.mark.parametrize(
    "pulse",
    [
        lambda t: np.exp(-(((t - 61.3) / 0.03) ** 2)) / (0.03 * np.sqrt(np.pi)),
        lambda t: 2.0 * (61.3 < t < 61.8),
    ],
)
def test_no_pulse_is_stepped_over(pulse):
    final = dynamics.evolve(dynamics.Lindbladian([[X, pulse]]), [1, 0], [0, 100])[-1]
    assert final[1, 1] == pytest.approx(np.sin(1) ** 2, abs=1e-8)


@pytest.mark.parametrize("tolerance", [1e-5, 1e-11])
def test_a_rotating_frame_changes_nothing(tolerance):
    hamiltonian, jumps, state = random_operators(4, 2, seed=6)
    energies, times = np.array([0, 3.1, 7.7, 12]), np.array([0, 1.3, 3])

    def rotating(matrix):
        return lambda t: matrix * np.exp(1j * t * np.subtract.outer(energies, energies))

    system = dynamics.Lindbladian(rotating(hamiltonian), list(map(rotating, jumps)))
    exact = exact_states(hamiltonian + np.diag(energies), jumps, state, times)
    expected = [rotating(each)(time) for each, time in zip(exact, times, strict=True)]
    assert (
        np.abs(dynamics.evolve(system, state, times, tolerance=tolerance) - expected).max()
        < tolerance
    )


def test_sums_without_coefficients_are_constant():
    terms = [qutip.sigmax(), qutip.sigmaz()]
    for hamiltonian in (terms, qutip.QobjEvo(terms)):
        system = dynamics.Lindbladian(hamiltonian, qutip.destroy(2))
        np.testing.assert_array_equal(system.constant_operators("This").hamiltonian, X + Z)


def test_the_error_follows_the_tolerance():
    lower, times = annihilator(12), np.array([0, 4.0])
    hamiltonian, start = 0.1 * lower.T @ lower.T @ lower @ lower + lower + lower.T, np.eye(12)[0]
    exact = exact_states(hamiltonian, [lower], np.outer(start, start), times)
    for tolerance in (1e-3, 1e-7, 1e-12):
        system = dynamics.Lindbladian(hamiltonian, [lower])
        assert (
            np.abs(dynamics.evolve(system, start, times, tolerance=tolerance) - exact).max()
            < tolerance
        )


def test_one_time_gives_the_state_itself():
    np.testing.assert_allclose(dynamics.evolve(atom(), PLUS, [3]), [np.outer(PLUS, PLUS)])


def test_steady_states():
    hamiltonian, jumps, _ = random_operators(6, 2, seed=3)
    theirs = qutip.steadystate(qutip.Qobj(hamiltonian), list(map(qutip.Qobj, jumps))).full()
    ours = dynamics.steady_state(dynamics.Lindbladian(hamiltonian, jumps))
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
    assert dynamics.steady_state(atom(3, 1))[1, 1] == pytest.approx(9 / 19)
    pumped = dynamics.Lindbladian(1e9 * Z, [1e-3 * LOWER, 2e-3 * LOWER.T])
    assert dynamics.steady_state(pumped)[1, 1] == pytest.approx(0.8)


def test_several_steady_states_need_a_start():
    basis = np.linalg.eigh(random_operators(3, 0, seed=0)[0])[1]
    energies = basis @ np.diag([0, 1, 2.5]) @ basis.conj().T
    start = random_operators(3, 0, seed=1)[2]
    expected = basis @ np.diag(np.diag(basis.conj().T @ start @ basis)) @ basis.conj().T
    for system in (dynamics.Lindbladian(energies), dynamics.Lindbladian(energies, [energies])):
        with pytest.raises(qs.InputError, match="initial is required"):
            dynamics.steady_state(system)
        np.testing.assert_allclose(
            dynamics.steady_state(system, initial=start), expected, atol=1e-8
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dynamics.Lindbladian(LOWER), r"Hermitian, but entry \[0\]\[1\]"),
        (lambda: dynamics.Lindbladian(X, [np.eye(3)]), r"jumps\[0\] must be a 2 x 2"),
        (lambda: dynamics.Lindbladian([1, 0]), "square matrix"),
        (lambda: dynamics.Lindbladian(X, 3), "list of operators"),
        (lambda: dynamics.Lindbladian(X * np.nan), "finite"),
        (lambda: dynamics.Lindbladian(qutip.liouvillian(qutip.sigmax())), "superoperator"),
        (lambda: dynamics.Lindbladian([[qutip.sigmax(), "cos(t)"]]), "QobjEvo"),
        (
            lambda: dynamics.evolve(
                dynamics.Lindbladian([X, lambda t: np.nan if t else 0]), PLUS, [0, 1]
            ),
            "finite",
        ),
        (lambda: dynamics.evolve(X, PLUS, [0, 1]), "Lindbladian"),
        (lambda: dynamics.evolve(atom(), [0.5, 0.5], [0, 1]), "amplitudes"),
        (lambda: dynamics.evolve(atom(), [1, 0, 0], [0, 1]), "state must be a vector of 2"),
        (lambda: dynamics.evolve(atom(), np.diag([1.5, -0.5]), [0, 1]), "positive"),
        (lambda: dynamics.evolve(atom(), PLUS, 10), r"such as \[0, 10\]"),
        (lambda: dynamics.evolve(atom(), PLUS, [0, 2, 1]), r"times\[2\]"),
        (lambda: dynamics.evolve(atom(), PLUS, [0, 1e20]), "limit"),
        (lambda: dynamics.evolve(dynamics.Lindbladian(lambda t: t * LOWER), PLUS, [0, 1]), r"\(t="),
        (lambda: dynamics.steady_state(dynamics.Lindbladian(lambda t: t * X)), "constant"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(qs.InputError, match=message):
        call()
