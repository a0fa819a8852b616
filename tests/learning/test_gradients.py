"""The losses against plain products, and their gradients against finite differences."""

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

import qcircsim as qs
from qcircsim import processes
from qcircsim.compression.forecasts import Forecasts
from qcircsim.learning.classical import ClassicalLearner
from qcircsim.learning.corpus import Corpus
from qcircsim.learning.quantum_loss import loss_and_gradient
from qcircsim.linalg.matrices import gaussian


def ragged(symbols, rng):
    lengths = (3001, 7, 7, 1, 1, 1, 100)
    return [rng.integers(symbols, size=length).astype(np.uint8) for length in lengths]


def assert_slope_matches(kraus, factor, lesson, rng):
    _, by_kraus, by_factor = loss_and_gradient(kraus, factor, lesson, 2.0)
    along, beside = gaussian(kraus.shape, rng), gaussian(factor.shape, rng)
    low, high = (
        loss_and_gradient(kraus + step * along, factor + step * beside, lesson, 2.0)[0]
        for step in (-1e-7, 1e-7)
    )
    slope = (np.vdot(by_kraus, along) + np.vdot(by_factor, beside)).real
    assert slope == pytest.approx((high - low) / 2e-7, rel=1e-4)


@pytest.mark.parametrize("rank", [1, 2])
@pytest.mark.parametrize("symbols", [1, 2, 5])
def test_the_loss_on_data_and_its_gradient(symbols, rank):
    rng = np.random.default_rng(symbols)
    factor, sequences = gaussian((3, 3), rng), ragged(symbols, rng)
    model = processes.random_quantum(3, symbols, kraus_rank=rank, seed=rng)
    model = model.starting_from(factor @ factor.conj().T / np.linalg.norm(factor) ** 2)
    corpus = Corpus(sequences, symbols)
    loss = loss_and_gradient(model.kraus, factor, corpus, 0.0)[0]
    assert loss * corpus.size == pytest.approx(-qs.log_likelihood(model, sequences), abs=1e-7)
    assert_slope_matches(model.kraus, factor, corpus, rng)


@pytest.mark.parametrize("rank", [1, 2])
def test_the_loss_on_forecasts_is_the_kl_rate(rank):
    rng = np.random.default_rng(rank)
    source = processes.random_hmm(4, 3, seed=1)
    model, factor = processes.random_quantum(2, 3, kraus_rank=rank, seed=2), gaussian((2, 1), rng)
    lesson = Forecasts(source, 2**15, rng)
    loss = loss_and_gradient(model.kraus, factor, lesson, 0.0)[0]
    assert loss == pytest.approx(qs.kl_rate(source, model, symbols=10**5), rel=0.05)
    assert_slope_matches(model.kraus, factor, lesson, rng)


@pytest.mark.parametrize("symbols", [2, 5])
def test_a_state_emitting_step_is_hmmlearns(symbols):
    rng = np.random.default_rng(symbols)
    moves, emits = (rng.dirichlet(np.ones(n), 3).T for n in (3, symbols))
    hmm = qs.HMM.from_matrices(moves, emits, initial=[0.2, 0.3, 0.5])
    sequences = [rng.integers(symbols, size=20_000).astype(np.uint8) for _ in range(2)]
    peer = CategoricalHMM(3, n_features=symbols, init_params="", n_iter=1)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = hmm.initial, moves.T, emits.T
    peer.fit(np.concatenate(sequences).astype(int)[:, None], [20_000] * 2)
    learner = ClassicalLearner(3, state_emitting=True)
    _, (tensor, start) = learner.step((hmm.transitions, hmm.initial), Corpus(sequences, symbols), 0)
    np.testing.assert_allclose(start, peer.startprob_, atol=1e-9)
    np.testing.assert_allclose(tensor.sum(axis=1), peer.emissionprob_.T, atol=1e-9)
    # hmmlearn has no move after a sequence's last symbol.
    np.testing.assert_allclose(tensor.sum(axis=0), peer.transmat_.T, atol=2e-4)
