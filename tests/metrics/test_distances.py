import numpy as np
import pytest
from qiskit.quantum_info import state_fidelity

import qcircsim as qs
from qcircsim import processes
from tests import reference
from tests.examples import cycle, renewal_with


def block_divergence(source, model, steps):
    p, q = qs.probabilities(source, steps), qs.probabilities(model, steps)
    return np.sum(p[p > 0] * np.log(p[p > 0] / q[p > 0]))


@pytest.mark.parametrize("pure", [True, False])
def test_fidelity_is_that_of_the_coherent_outputs(pure):
    a, b = processes.random_quantum(3, seed=1), processes.random_quantum(2, real=True, seed=2)
    if pure:
        a, b = a.starting_from([0, 0.6, 0.8j]), b.starting_from([1, 0])
    outputs = [reference.coherent_output(model, 3) for model in (a, b)]
    assert qs.fidelity(a, b, 3) == pytest.approx(np.sqrt(state_fidelity(*outputs)), abs=1e-6)
    assert qs.fidelity(a, b, 3) <= np.sum(np.sqrt(qs.probabilities(a, 3) * qs.probabilities(b, 3)))


def test_the_divergence_rate_is_the_decay_of_fidelity():
    a = processes.random_quantum(4, seed=3)
    b = qs.compress(a, 3, method="spectral")
    decay = np.log(qs.fidelity(a, b, 200) / qs.fidelity(a, b, 201))
    assert qs.divergence_rate(a, b) == pytest.approx(decay, rel=1e-8)
    assert qs.divergence_rate(cycle("001"), cycle("01")) == np.inf


def test_coherent_measures_refuse_several_kraus_operators():
    model = qs.quantize(processes.simple_nonunifilar_source())
    with pytest.raises(qs.InputError, match="kl_rate"):
        qs.fidelity(model, model, 3)
    with pytest.raises(qs.InputError, match="kl_rate"):
        qs.divergence_rate(processes.even(), model)


def test_the_kl_rate_of_two_chains_is_exact():
    rate = qs.kl_rate(processes.perturbed_coin(0.2), qs.quantize(processes.perturbed_coin(0.3)))
    assert rate == pytest.approx(0.2 * np.log(2 / 3) + 0.8 * np.log(8 / 7), abs=1e-12)
    assert rate.standard_error == 0


def test_the_exact_kl_rate_of_a_compressed_clock_matches_a_long_sample():
    clock = processes.renewal(8)
    small = qs.compress(qs.quantize(clock), 4, method="spectral")
    data = qs.sample(clock, 4 * 10**6, seed=0)
    sampled = (qs.log_likelihood(clock, data) - qs.log_likelihood(small, data)) / data.size
    assert qs.kl_rate(clock, small) == pytest.approx(sampled, rel=0.03)


def test_the_estimated_kl_rate_matches_enumeration():
    source, model = (
        processes.random_quantum(2, kraus_rank=2, seed=5),
        processes.random_hmm(3, seed=6),
    )
    rate = qs.kl_rate(source, model)
    expected = block_divergence(source, model, 19) - block_divergence(source, model, 18)
    assert 0 < rate.standard_error < 0.01 * rate
    assert rate == pytest.approx(expected, abs=4 * rate.standard_error)
    assert qs.kl_rate(source, model) == rate


def test_a_forbidden_word_makes_the_rate_infinite_however_rare():
    assert qs.kl_rate(renewal_with([1, 1, 1, 1e-40]), processes.renewal(3)) == np.inf
    assert qs.kl_rate(renewal_with([1, 1, 1, 1e-7]), qs.quantize(processes.renewal(3))) == np.inf
    assert qs.kl_rate(processes.renewal(3), processes.renewal(4)) < np.inf


def test_models_are_compared_label_by_label():
    coin = processes.biased_coin(0.2)
    flipped = qs.HMM([[[0.2]], [[0.8]]], alphabet="10")
    wider = qs.HMM([[[0.4]], [[0.5]], [[0.1]]], alphabet=[0, "x", 1])
    assert qs.kl_rate(coin, flipped) == pytest.approx(0, abs=1e-15)
    assert qs.fidelity(coin, flipped, 5) == pytest.approx(1)
    assert qs.kl_rate(coin, wider) == pytest.approx(np.log(2))
    assert qs.kl_rate(wider, coin) == np.inf
