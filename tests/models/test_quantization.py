import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import poisson

import qcircsim as qs
from qcircsim import processes
from tests import reference
from tests.examples import SMALL, cycle, equation_32, renewal_with

HMMS = {name: make for name, make in SMALL.items() if isinstance(make(), qs.HMM)}


@pytest.mark.parametrize("make", HMMS.values(), ids=HMMS)
def test_quantization_keeps_every_word(make):
    hmm = make()
    quantum = qs.quantize(hmm)
    np.testing.assert_allclose(
        reference.enumerate_words(quantum, 4), reference.enumerate_words(hmm, 4), atol=1e-12
    )
    assert (quantum.kraus_rank == 1) == hmm.is_unifilar
    assert qs.memory_entropy(quantum) <= qs.memory_entropy(hmm) + 1e-12
    image = sum(k @ quantum.stationary @ k.T for k in quantum.operators)
    np.testing.assert_allclose(image, quantum.stationary, atol=1e-12)


@given(st.integers(1, 7), st.integers(1, 3), st.integers(0, 10**6), st.booleans())
def test_any_random_hmm_survives_quantization_and_minimization(size, symbols, seed, unifilar):
    hmm = (processes.random_unifilar if unifilar else processes.random_hmm)(
        size, symbols, seed=seed
    )
    words = reference.enumerate_words(hmm, 3)
    for derived in (qs.quantize(hmm), qs.minimize(hmm)):
        np.testing.assert_allclose(reference.enumerate_words(derived, 3), words, atol=1e-10)


@pytest.mark.parametrize("size", [6, 70])
def test_the_gram_matrix_is_the_limit_from_all_ones(size):
    hmm = processes.random_unifilar(size, seed=2)
    gram = np.ones((size, size))
    for _ in range(2000):
        gram = sum(a.T @ gram @ a for a in np.sqrt(hmm.transitions))
    np.testing.assert_allclose(qs.gram_matrix(hmm), gram, atol=1e-10)
    states = qs.memory_states(hmm)
    np.testing.assert_allclose(states.T @ states, gram, atol=1e-10)


def test_appendix_a_has_its_own_gram_matrix():
    hmm = processes.random_hmm(3, seed=1)
    amplitudes, states = np.sqrt(hmm.transitions), qs.memory_states(hmm)
    np.testing.assert_allclose(
        qs.gram_matrix(hmm), np.einsum("xab,xac->bc", amplitudes, amplitudes)
    )
    np.testing.assert_allclose(states.T @ states, qs.gram_matrix(hmm))


def test_a_singular_gram_matrix_gives_a_smaller_memory():
    assert qs.quantize(cycle("0101")).memory_dim == 2
    assert qs.quantize(processes.perturbed_coin(0.5)).memory_dim == 1


@pytest.mark.parametrize(
    "hmm",
    [processes.perturbed_coin(0.5 + 3e-8), renewal_with(poisson.pmf(np.arange(60), 20))],
    ids=["nearly equal states", "smooth waiting times"],
)
def test_directions_below_the_gram_matrixs_precision_are_kept(hmm):
    quantum, states = qs.quantize(hmm), qs.memory_states(hmm)
    np.testing.assert_allclose(
        quantum.operators @ states, states @ np.sqrt(hmm.transitions), rtol=0, atol=1e-11
    )


def test_equation_32_is_the_quantized_renewal_process():
    ours, paper = qs.quantize(processes.renewal(6)), qs.QuantumModel(equation_32(6))
    assert qs.divergence_rate(ours, paper) < 1e-12
    assert qs.fidelity(ours, paper, 8) == pytest.approx(1, abs=1e-10)


def test_minimize_merges_equivalent_states_and_drops_unvisited_ones():
    redundant = processes.markov_chain([[[0.8, 0.2], [0.3, 0.7]]] * 2)
    assert qs.minimize(redundant).memory_dim == 2
    assert qs.statistical_complexity(redundant) == pytest.approx(
        qs.memory_entropy(processes.perturbed_coin(0.2, 0.3))
    )
    assert qs.minimize(SMALL["transient"]().starting_from(None)).memory_dim == 2
    assert qs.minimize(cycle("00010001")).memory_dim == 4
    assert qs.minimize(processes.perturbed_coin(0.5 + 1e-9)).memory_dim == 2


def test_only_a_unifilar_machine_has_a_statistical_complexity():
    with pytest.raises(qs.InputError, match="unifilar"):
        qs.statistical_complexity(processes.simple_nonunifilar_source())


def test_normalize_undoes_any_gauge_and_scale():
    model = processes.random_quantum(4, 3, kraus_rank=2, seed=3).starting_from(np.eye(4)[0])
    gauge = np.random.default_rng(0).normal(size=(4, 4))
    tensor = 7e30j * gauge @ model.kraus @ np.linalg.inv(gauge)
    restored = qs.normalize(tensor, initial=5 * gauge[:, 0])
    np.testing.assert_allclose(
        qs.probabilities(restored, 3), reference.enumerate_words(model, 3), atol=1e-10
    )


def test_normalize_takes_the_perron_eigenvalue_of_a_periodic_tensor():
    restored = qs.normalize(cycle("0011").transitions * [1, 2, 3, 4])
    np.testing.assert_allclose(
        qs.probabilities(restored, 4), qs.probabilities(cycle("0011"), 4), atol=1e-10
    )


def test_normalize_restricts_to_the_support():
    assert qs.normalize([[[1, 0], [0, 0.1]], [[1, 0], [0.5, 0]]]).memory_dim == 1
    with pytest.raises(qs.InputError, match="long products"):
        qs.normalize([np.eye(3, k=1)])
