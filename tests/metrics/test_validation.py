import numpy as np
import pytest
from scipy.stats import binom

import qcircsim as qs
from qcircsim import processes
from qcircsim.metrics.frequencies import word_frequencies

COIN = processes.perturbed_coin(0.2)


@pytest.mark.parametrize(
    ("model", "steps", "shots"),
    [
        (COIN, 40_000, 1),
        (qs.compress(qs.quantize(processes.renewal(32)), 8, method="spectral"), 20, 1000),
        (processes.random_quantum(3, 3, seed=1), 10, 1000),
        (processes.biased_coin(0.01), 50, 200),
        (processes.random_hmm(3, 20, seed=1), 5000, 1),
    ],
    ids=["one long sequence", "many short shots", "three symbols", "rare symbol", "large alphabet"],
)
def test_false_alarms_come_at_the_stated_rate(model, steps, shots):
    results = [
        qs.validate(model, qs.sample(model, steps, shots=shots, seed=seed)) for seed in range(200)
    ]
    assert sum(not result.passed for result in results) <= binom.isf(1e-3, 200, 0.01)
    # A test that never fires would pass the line above.
    low, high = binom.interval(0.999, 200, 0.2)
    assert low <= sum(result.p_value < 0.2 for result in results) <= high


def test_a_slightly_wrong_coin_is_rejected_and_measured():
    for seed in range(20):
        result = qs.validate(COIN, qs.sample(processes.perturbed_coin(0.22), 40_000, seed=seed))
        assert not result.passed
        assert result.interval[0] < 0.02 < result.interval[1]
        assert abs(result.deviations[0].observed - result.deviations[0].expected) == pytest.approx(
            0.02, abs=0.012
        )


def test_a_fault_that_starts_after_step_10_is_caught_and_placed():
    rng = np.random.default_rng(0)
    flips = rng.random((4000, 20)) < np.where(np.arange(20) < 10, 0.2, 0.25)
    flips[:, 0] = rng.random(4000) < 0.5
    data = np.cumsum(flips, axis=1) % 2
    assert qs.validate(COIN, data[:, :10]).passed
    result = qs.validate(COIN, data)
    assert not result.passed
    assert "at steps 10 to 19" in result.deviations[0].where


def test_faults_that_cancel_on_average_are_caught():
    chance = np.where(np.arange(20_000) < 10_000, 0.47, 0.53)
    assert not qs.validate(
        processes.biased_coin(), np.random.default_rng(0).random(20_000) < chance
    )


def test_memory_that_the_model_lacks_is_caught():
    parity = np.indices((2,) * 6).sum(axis=0) % 2
    data = qs.sample(processes.markov_chain(np.where(parity, 0.45, 0.55)), 20_000, seed=0)
    result = qs.validate(processes.biased_coin(), data)
    assert not result.passed
    assert len(result.deviations[0].where) == len("after '01010'")


def test_very_little_data_can_still_fail():
    assert not qs.validate(processes.biased_coin(), "1" * 30).passed
    assert not qs.validate(processes.biased_coin(1e-9), "0" * 1000 + "1").passed


@pytest.mark.parametrize("convert", [lambda model: model, qs.quantize], ids=["HMM", "quantum"])
def test_one_impossible_word_fails(convert):
    data = qs.sample(processes.golden_mean(), 30, shots=2000, seed=0)
    data[1234, 24:28] = [1, 0, 0, 1]
    result = qs.validate(convert(processes.golden_mean()), data)
    assert (result.passed, result.p_value) == (False, 0)
    assert result.impossible_rate == pytest.approx(1 / 60_000)
    assert (result.first_impossible.sequence, result.first_impossible.step) == (1234, 26)
    assert qs.validate(convert(processes.golden_mean()), data, tolerance=0.03).passed


def test_an_invalid_code_is_impossible_and_another_label_is_an_error():
    model = processes.random_hmm(2, 3, seed=0)
    assert qs.validate(model, [0, 1, 3, 2]).impossible_rate == 0.25
    with pytest.raises(qs.InputError, match="alphabet"):
        qs.validate(model, [0, 1, 4, 2])
    with pytest.raises(qs.InputError, match="empty"):
        qs.validate(model, [])


def test_a_tolerance_needs_evidence_of_closeness():
    data = qs.sample(processes.perturbed_coin(0.22), 400_000, seed=0)[0]
    assert qs.validate(COIN, data, tolerance=0.03).passed
    assert "not within" in qs.validate(COIN, data, tolerance=0.01).verdict
    assert "too few" in qs.validate(COIN, data[:100], tolerance=0.03).verdict


def test_word_frequencies_average_over_a_transient():
    model = qs.condition(processes.renewal(6), "1")
    measured, exact = word_frequencies(model, qs.sample(model, 5, shots=100_000, seed=0), 3)
    words = qs.probabilities(model, 5)
    np.testing.assert_allclose(
        exact, (words.sum((3, 4)) + words.sum((0, 4)) + words.sum((0, 1))) / 3
    )
    np.testing.assert_allclose(measured, exact, atol=0.005)
