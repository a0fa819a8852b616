"""Measures of the output, against sums over all words."""

import itertools

import numpy as np
import pytest
from scipy.stats import binom

import qcircsim as qs
from qcircsim import processes
from tests import reference
from tests.examples import SMALL, cycle, each_small_model, two_coins

BINARY = ["unifilar", "non-unifilar", "complex", "pure start", "transient", "two classes"]
PAIRS = [
    *((SMALL[a], SMALL[b]) for a, b in itertools.pairwise(BINARY)),
    (SMALL["two Kraus, 3 symbols"], SMALL["unifilar, 3 symbols"]),
]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_distances_over_words(first, second):
    a, b = first(), second()
    p, q = (reference.enumerate_words(model, 5).ravel().clip(0) for model in (a, b))
    assert qs.bhattacharyya(a, b, 5) == pytest.approx(np.sqrt(p * q).sum(), abs=1e-7)
    assert qs.total_variation(a, b, 5) == pytest.approx(np.abs(p - q).sum() / 2, abs=1e-10)
    assert qs.cosine_similarity(a, b, 5) == pytest.approx(p @ q / np.sqrt((p @ p) * (q @ q)))
    late, later = (np.log(qs.cosine_similarity(a, b, steps)) for steps in (300, 360))
    assert qs.cosine_rate(a, b) == pytest.approx((late - later) / 60, abs=1e-6)


@pytest.mark.parametrize("measure", [qs.bhattacharyya, qs.total_variation])
def test_long_words_are_estimated_with_an_error(measure):
    p, q = (binom.pmf(range(61), 60, chance) for chance in (0.5, 0.6))
    exact = np.sqrt(p * q).sum() if measure is qs.bhattacharyya else np.abs(p - q).sum() / 2
    found = measure(processes.biased_coin(0.5), qs.quantize(processes.biased_coin(0.6)), 60)
    assert 0 < found.standard_error < 0.005
    assert found == pytest.approx(exact, abs=4 * found.standard_error)


def test_models_are_compared_label_by_label():
    a, b = qs.HMM([[[0.2]], [[0.8]]], alphabet="xy"), qs.HMM([[[0.5]], [[0.5]]], alphabet="zx")
    assert qs.total_variation(a, b, 1) == pytest.approx(0.8)
    assert qs.bhattacharyya(a, b, 2) == pytest.approx(0.1)
    assert qs.cosine_rate(cycle("0"), cycle("01")) == np.inf


@each_small_model
def test_block_entropies_and_autocorrelation(make):
    model = make()
    tables = [reference.enumerate_words(model.starting_from(None), steps) for steps in range(5)]
    entropies = [reference.block_entropy(table) for table in tables]
    np.testing.assert_allclose(qs.block_entropies(model, 4), entropies, atol=1e-9)
    if len(model.alphabet) > 1:
        values = np.array([2.0, -1, 0.5])[: len(model.alphabet)]
        centred = values - tables[1] @ values
        ends = [table.reshape(len(values), -1, len(values)).sum(axis=1) for table in tables[2:]]
        covariances = np.array([tables[1] @ centred**2, *(centred @ t @ centred for t in ends)])
        found = qs.autocorrelation(model, 3, values=values)
        np.testing.assert_allclose(found, covariances / covariances[0], atol=1e-9)


@pytest.mark.parametrize("convert", [lambda hmm: hmm, qs.quantize])
def test_power_spectra_have_their_closed_forms(convert):
    cycles = np.linspace(0.01, 0.5, 9)
    z = np.exp(2j * np.pi * cycles)
    lorentzian = (1 - 0.6**2) / np.abs(1 - 0.6 * z) ** 2 / 4
    np.testing.assert_allclose(
        qs.power_spectrum(convert(processes.perturbed_coin(0.2)), cycles), lorentzian, atol=1e-9
    )
    gaps = np.mean([z**n for n in range(1, 6)], axis=0)
    renewal = (1 - np.abs(gaps) ** 2) / np.abs(1 - gaps) ** 2 / 3
    np.testing.assert_allclose(
        qs.power_spectrum(convert(processes.renewal(5)), cycles), renewal, atol=1e-9
    )


def test_lines_are_left_out_of_the_spectrum():
    np.testing.assert_allclose(qs.power_spectrum(cycle("00101"), [0, 0.2, 0.3]), 0, atol=1e-12)
    np.testing.assert_allclose(qs.power_spectrum(two_coins(), [0, 0.3]), 0.09, atol=1e-12)
    with pytest.raises(qs.InputError, match="values is required"):
        qs.power_spectrum(qs.HMM([[[0.2]], [[0.8]]], alphabet="xy"), 0.1)
    with pytest.raises(qs.InputError, match="constant"):
        qs.autocorrelation(cycle("1"), 2)


def test_waiting_times_exact_and_from_short_sequences():
    law = [0.1, 0.2, 0.3, 0.4, 0]
    clock = processes.renewal(law[:4])
    for model in (clock, qs.quantize(clock)):
        np.testing.assert_allclose(qs.waiting_times(model, 5), law, atol=1e-10)
    shots = qs.sample(clock, 6, shots=20_000, seed=0)
    np.testing.assert_allclose(qs.observed_waiting_times(shots, 5), law, atol=0.015)


@each_small_model
def test_predictions_and_scores(make):
    model = make()
    word = qs.sample(model, 6, seed=1)[0].tolist()
    chances = [reference.word_probability(model, word[:n]) for n in range(7)]
    (scores,) = qs.symbol_scores(model, word)
    np.testing.assert_allclose(scores, np.diff(np.log(chances)), atol=1e-9)
    assert qs.predict(model, word[:5])[word[5]] == pytest.approx(chances[6] / chances[5])
    assert qs.bits_per_symbol(model, word) == pytest.approx(-np.log2(chances[6]) / 6, abs=1e-9)
    long = qs.sample(model, 3001, shots=3, seed=2)
    assert qs.log_likelihood(model, long) == pytest.approx(
        np.sum(qs.symbol_scores(model, long)), abs=1e-8
    )


def test_the_bhattacharyya_coefficient_over_pasts():
    a, b = processes.perturbed_coin(0.2, 0.4), processes.biased_coin(0.5)
    given = [qs.bhattacharyya(qs.condition(a, [last]), b, 3) for last in (0, 1)]
    found = qs.predictive_bhattacharyya(a, b, 3)
    assert found == pytest.approx(qs.probabilities(a, 1) @ given, abs=4 * found.standard_error)
