import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from qcircsim.exact import filters
from qcircsim.models.quantization import as_quantum
from tests import reference
from tests.examples import each_small_model, two_coins


@each_small_model
@pytest.mark.parametrize("convert", [lambda model: model, as_quantum], ids=["itself", "quantum"])
def test_the_backend_agrees_with_enumeration(make, convert):
    expected, model = reference.enumerate_words(make(), 5), convert(make())
    np.testing.assert_allclose(qs.probabilities(model, 5), expected, atol=1e-12)
    for word in np.ndindex(expected.shape):
        score = qs.log_likelihood(model, list(word))
        assert score == (pytest.approx(np.log(expected[word])) if expected[word] else -np.inf)

    past = np.unravel_index(expected.argmax(), expected.shape)[:2]
    future = qs.probabilities(qs.condition(model, past), 3)
    np.testing.assert_allclose(future, expected[past] / expected[past].sum(), atol=1e-12)


@each_small_model
def test_chunks_and_threads_do_not_change_the_score(make, monkeypatch):
    model = make()
    rows = [row[: 7 * i % 500] for i, row in enumerate(qs.sample(model, 500, shots=200, seed=0))]
    one_by_one = sum(qs.log_likelihood(model, row) for row in rows)
    monkeypatch.setattr(filters, "CHUNK_ENTRIES", 64)
    assert qs.log_likelihood(model, rows) == pytest.approx(one_by_one, abs=1e-9, rel=1e-9)


@pytest.mark.parametrize("convert", [lambda model: model, qs.quantize], ids=["HMM", "quantum"])
def test_long_sequences_do_not_underflow(convert):
    data = qs.sample(processes.perturbed_coin(0.2), 10**6, seed=0)[0]
    flips = np.count_nonzero(np.diff(data))
    expected = np.log(0.5) + flips * np.log(0.2) + (len(data) - 1 - flips) * np.log(0.8)
    assert qs.log_likelihood(convert(processes.perturbed_coin(0.2)), data) == pytest.approx(
        expected, rel=1e-11
    )
    rare = convert(processes.biased_coin(1e-200))
    assert qs.log_likelihood(rare, "111") == pytest.approx(-600 * np.log(10))


def test_a_state_that_was_all_but_ruled_out_can_return(monkeypatch):
    monkeypatch.setattr(filters, "CHUNK_ENTRIES", 256)
    expected = np.log(0.75) + 1000 * np.log(0.1) + 3000 * np.log(0.9)
    assert qs.log_likelihood(two_coins(), "0" * 1000 + "1" * 3000) == pytest.approx(expected)


def test_every_way_to_write_sequences_means_the_same():
    model = qs.HMM(processes.nemo().transitions, alphabet=[2, 1])
    one = qs.log_likelihood(processes.nemo(), [1, 0, 0, 1])
    for data in (
        "1221",
        ["1", "2", "2", "1"],
        (1, 2, 2, 1),
        np.array([1.0, 2, 2, 1]),
        [[1, 2, 2, 1], []],
    ):
        assert qs.log_likelihood(model, data) == pytest.approx(one)
    assert qs.log_likelihood(model, np.array([[1, 2, 2, 1]] * 3)) == pytest.approx(3 * one)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[0, 1], [1, 1, 7]], "7 at step 2 of sequence 1"),
        (np.array([0, -1]), "-1 at step 1"),
        (["011", "10"], "flat list is one sequence"),
        ([0, [1]], "mixes"),
        ([0.0, np.nan], "finite"),
        ([[[0]]], "two deep"),
        (3, "sequence"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(qs.InputError, match=message):
        qs.log_likelihood(processes.even(), data)


def test_an_impossible_past_is_refused():
    with pytest.raises(qs.InputError, match="at step 2"):
        qs.condition(qs.quantize(processes.golden_mean()), "100")


def test_too_many_words_are_refused():
    with pytest.raises(qs.InputError, match="limit"):
        qs.probabilities(processes.even(), 40)


def test_a_forbidden_word_is_found_anywhere_in_long_quantum_data():
    model = qs.quantize(processes.golden_mean())
    (data,) = qs.sample(model, 5000, seed=0)
    assert qs.log_likelihood(model, data) == pytest.approx(
        qs.log_likelihood(processes.golden_mean(), data)
    )
    for place in range(2000, 2013):
        spoiled = data.copy()
        spoiled[place : place + 2] = 0
        assert qs.log_likelihood(model, spoiled) == -np.inf
