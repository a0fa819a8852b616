import numpy as np
import pytest
from scipy.stats import chi2

import qcircsim as qs
from qcircsim import processes
from qcircsim.models.quantization import as_quantum
from tests import reference
from tests.examples import each_small_model


@each_small_model
@pytest.mark.parametrize("convert", [lambda model: model, as_quantum], ids=["itself", "quantum"])
def test_word_counts_match_enumeration(make, convert):
    expected = 50_000 * reference.enumerate_words(make(), 4)
    counts = np.zeros(expected.shape)
    np.add.at(counts, tuple(qs.sample(convert(make()), 4, shots=50_000, seed=5).T), 1)
    possible = expected > 0
    assert counts[~possible].sum() == 0
    statistic = np.sum((counts - expected)[possible] ** 2 / expected[possible])
    assert statistic <= chi2.isf(1e-4, max(possible.sum() - 1, 1))


@each_small_model
def test_a_shot_depends_only_on_the_seed_and_its_position(make, monkeypatch):
    model = make()
    whole = qs.sample(model, 300, shots=300, seed=1)
    np.testing.assert_array_equal(qs.sample(model, 40, shots=3, seed=1), whole[:3, :40])
    for size in (77, 5000):
        chunks = list(qs.stream(model, 300, shots=300, seed=1, chunk_size=size))
        assert max(chunk.size for chunk in chunks) <= size
        np.testing.assert_array_equal(np.concatenate(chunks, axis=None), whole.ravel())
    for threads in ("1", "5"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        np.testing.assert_array_equal(qs.sample(model, 300, shots=300, seed=1), whole)


def test_different_seeds_share_no_shots():
    shots = [qs.sample(processes.biased_coin(), 60, shots=2000, seed=seed) for seed in (1, 2)]
    assert len(np.unique(np.vstack(shots), axis=0)) == 4000


def test_labels_and_dtypes():
    assert qs.sample(processes.even(), 3).dtype == np.uint8
    assert qs.sample(processes.random_hmm(1, 300, seed=0), 3).dtype == np.uint16
    assert qs.sample(processes.even(), 0, shots=2).shape == (2, 0)
    for alphabet in (["sun", "rain"], [5, "x"], [-1, 1]):
        model = qs.HMM(processes.even().transitions, alphabet=alphabet)
        assert set(qs.sample(model, 100, seed=0)[0].tolist()) == set(alphabet)


@pytest.mark.parametrize(
    "arguments", [{"steps": -1}, {"steps": 2.5}, {"shots": 0}, {"seed": -1}, {"shots": 10**12}]
)
def test_bad_arguments(arguments):
    with pytest.raises(qs.InputError, match=next(iter(arguments))):
        qs.sample(processes.even(), **{"steps": 5} | arguments)


@pytest.mark.parametrize(("size", "symbols"), [(40, 2), (36, 5), (10, 7)])
def test_wide_states_and_many_operators(size, symbols):
    hmm = processes.random_unifilar(size, symbols, seed=size)
    exact = qs.quantize(hmm, phases=np.random.default_rng(0).normal(size=(symbols, size)))
    model = qs.QuantumModel(exact.kraus * np.array([0.6, 0.8j])[:, None, None], exact.initial)
    shots = qs.sample(model, 12, shots=1500, seed=1)
    assert qs.validate(hmm, shots).p_value > 1e-3
    assert not qs.validate(hmm, shots[:, ::-1]).passed
    pieces = qs.stream(model, 12, shots=2, seed=1, chunk_size=5)
    np.testing.assert_array_equal(np.concatenate(list(pieces), axis=None), shots[:2].ravel())


def test_a_long_shot_never_gives_a_forbidden_word():
    (shot,) = qs.sample(qs.quantize(processes.renewal(5)), 10**6, seed=0)
    assert set(np.diff(np.flatnonzero(shot)).tolist()) == {1, 2, 3, 4, 5}
