import numpy as np
import pytest
import qutip
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

import qcircsim as qs
from qcircsim import dynamics, processes
from tests.dynamics.systems import LOWER, PLUS, X, Z, atom, random_hermitian, random_state


def hessian(function, step):
    """Of a function of two parameters that is 0, and least, at the origin."""
    along = [
        (function(step * v) + function(-step * v)) / step**2
        for v in np.array([[1, 0], [0, 1], [1, 1]])
    ]
    mixed = (along[2] - along[0] - along[1]) / 2
    return np.array([[along[0], mixed], [mixed, along[1]]])


def root_fidelity(first, second):
    return scipy.linalg.svdvals(scipy.linalg.sqrtm(first) @ scipy.linalg.sqrtm(second)).sum()


@given(st.integers(2, 5), st.integers(0, 1000))
def test_the_metrics_are_the_hessians_of_their_divergences(size, seed):
    rng = np.random.default_rng(seed)
    state = (random_state(size, rng) + np.eye(size) / size) / 2
    tangents = np.array([random_state(size, rng) - state for _ in range(2)])
    divergences = {
        "sld": lambda other: 4 * (1 - root_fidelity(state, other)),
        "bkm": lambda other: dynamics.relative_entropy(state, other),
    }
    for metric, divergence in divergences.items():
        expected = hessian(lambda v, d=divergence: d(state + np.tensordot(v, tangents, 1)), 1e-3)
        ours = dynamics.fisher_matrix(state, tangents, metric=metric)
        np.testing.assert_allclose(ours, expected, atol=1e-4 * expected.max())


def test_a_unitary_family_has_the_papers_formula():
    rng = np.random.default_rng(0)
    state, generator = random_state(4, rng), random_hermitian(4, rng)
    p, basis = np.linalg.eigh(state)
    entries = np.abs(basis.conj().T @ generator @ basis) ** 2 * (1 - np.eye(4))
    expected = (
        4 * p @ entries.sum(axis=1) - (8 * np.outer(p, p) / np.add.outer(p, p) * entries).sum()
    )
    assert dynamics.unitary_fisher_matrix(state, [generator]).item() == pytest.approx(expected)


def test_pure_and_degenerate_states():
    np.testing.assert_allclose(
        dynamics.unitary_fisher_matrix(PLUS, [Z / 2, X]), [[1, 0], [0, 0]], atol=1e-12
    )
    bkm = dynamics.unitary_fisher_matrix(PLUS, [Z, X], metric="bkm")
    np.testing.assert_allclose(np.diag(bkm), [np.inf, 0], atol=1e-12)
    assert dynamics.fisher_matrix(np.eye(2) / 2, [X / 2], metric="bkm").item() == pytest.approx(1)
    with pytest.raises(qs.InputError, match="trace 0"):
        dynamics.fisher_matrix(PLUS, [np.eye(2)])


def test_relative_entropy():
    rng = np.random.default_rng(1)
    first, second = random_state(4, rng), random_state(4, rng)
    theirs = qutip.entropy_relative(qutip.Qobj(first), qutip.Qobj(second))
    assert dynamics.relative_entropy(first, second) == pytest.approx(theirs)
    assert dynamics.relative_entropy(PLUS, np.eye(2) / 2) == pytest.approx(np.log(2))
    assert dynamics.relative_entropy(np.eye(2) / 2, PLUS) == np.inf
    assert dynamics.relative_entropy(PLUS, PLUS) == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("form", [lambda hmm: hmm, qs.quantize])
def test_the_rates_of_coins(form):
    coin = dynamics.fisher_rate(lambda p: form(processes.biased_coin(p)), 0.3)
    assert coin == pytest.approx(1 / 0.21)
    flips = dynamics.fisher_rate(lambda v: form(processes.perturbed_coin(*v)), [0.2, 0.3])
    np.testing.assert_allclose(flips, np.diag([0.6 / 0.16, 0.4 / 0.21]), atol=1e-6)


def test_a_quantum_rate_is_the_curvature_of_the_overlap_in_any_basis():
    rng = np.random.default_rng(2)
    stack = processes.random_quantum(3, seed=3).kraus.reshape(6, 3)
    generators = np.array([random_hermitian(6, rng) for _ in range(2)])

    def kraus(theta):
        return (scipy.linalg.expm(1j * np.tensordot(theta, generators, 1)) @ stack).reshape(2, 3, 3)

    def scrambled(theta):
        basis = scipy.linalg.expm(3j * random_hermitian(3, rng))
        return qs.QuantumModel(np.exp(7j * rng.random()) * basis @ kraus(theta) @ basis.conj().T)

    def decay(theta):
        mixed = sum(map(np.kron, kraus(theta), kraus([0, 0]).conj()))
        return -4 * np.log(np.abs(np.linalg.eigvals(mixed)).max())

    np.testing.assert_allclose(
        dynamics.fisher_rate(scrambled, [0, 0]), hessian(decay, 1e-4), rtol=1e-5
    )


def test_a_lindbladian_has_the_rate_of_its_short_bins():
    assert dynamics.fisher_rate(lambda rabi: atom(rabi, 0.5), 2.0) == pytest.approx(4 / 0.5)

    assert dynamics.fisher_rate(lambda shift: atom(2 + shift), 1e-12) == pytest.approx(4)
    assert dynamics.fisher_rate(lambda rabi: atom(rabi, 1e-9), 2e-9) == pytest.approx(4e9)

    def family(theta):
        return dynamics.Lindbladian(theta[0] * Z + X, [theta[1] * LOWER])

    binned = dynamics.fisher_rate(lambda theta: family(theta).discretize(1e-3, order=1), [0.4, 1.1])
    np.testing.assert_allclose(dynamics.fisher_rate(family, [0.4, 1.1]), binned / 1e-3, rtol=5e-3)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (processes.resonance_fluorescence, "one Kraus operator"),
        (processes.simple_nonunifilar_source, "unifilar"),
        (lambda p: processes.biased_coin(0.3 + abs(p - 0.5)), "kink"),
        (lambda p: dynamics.Lindbladian(p * Z, [Z]), "unique stationary"),
        (lambda p: p, "float"),
    ],
)
def test_families_without_a_rate_are_refused(family, message):
    with pytest.raises(qs.InputError, match=message):
        dynamics.fisher_rate(family, 0.5)


def test_the_walk_forgets_its_start_and_reaches_the_circular_ensemble():
    early = dynamics.circular_walk(3, 20, dt=0.05, count=1000, seed=1)[:, -1]
    np.testing.assert_allclose(early.mean(axis=0), np.exp(-0.5) * np.eye(3), atol=0.05)
    late = dynamics.circular_walk(3, 30, dt=1.0, count=1500, seed=2)[:, [-11, -1]].reshape(-1, 3, 3)
    np.testing.assert_allclose(late @ late.conj().mT - np.eye(3), 0, atol=1e-12)
    phases = np.linalg.eigvals(late)
    moments = [np.mean(np.abs((phases**k).sum(axis=1)) ** 2) for k in range(1, 6)]
    np.testing.assert_allclose(moments, [1, 2, 3, 3, 3], rtol=0.07)
