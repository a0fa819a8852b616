import numpy as np
import pytest
from emic.inference import CSSR, CSSRConfig
from hmmlearn.hmm import CategoricalHMM
from sofic.generators.epsilon_inference import cssr

import qcircsim as qs
from qcircsim import processes
from tests.examples import with_transient


def test_a_fitted_categorical_hmm_scores_the_same():
    data = qs.sample(processes.random_hmm(3, 3, seed=0), 500, seed=0).astype(int)
    peer = CategoricalHMM(3, random_state=0).fit(data.T)
    hmm = qs.from_hmmlearn(peer)
    assert qs.log_likelihood(hmm, data) == pytest.approx(peer.score(data.T))
    assert qs.to_hmmlearn(hmm).n_components == 3


@pytest.mark.parametrize(
    "hmm", [processes.random_hmm(3, 3, seed=1), processes.even(), with_transient()]
)
def test_an_edge_emitting_hmm_scores_the_same_in_hmmlearn(hmm):
    data = qs.sample(hmm, 50, seed=1).astype(int)
    assert qs.to_hmmlearn(hmm).score(data.T) == pytest.approx(qs.log_likelihood(hmm, data))


def test_inferred_machines_become_circuits():
    data = np.array(["a", "b"])[qs.sample(processes.golden_mean(), 10_000, seed=2)[0]].tolist()
    machine, inference = cssr(data, Lmax=3), CSSR(CSSRConfig(max_history=3)).infer(data)
    assert qs.log_likelihood(qs.from_sofic(machine), "abba") == pytest.approx(
        np.log(machine.word_probability(tuple("abba")))
    )
    for hmm in (qs.from_sofic(machine), qs.from_emic(inference), qs.from_emic(inference.machine)):
        assert (hmm.memory_dim, hmm.alphabet) == (2, ("a", "b"))
        measured = qs.circuit_probabilities(qs.build_circuit(hmm, 3))
        np.testing.assert_allclose(
            measured, qs.probabilities(processes.golden_mean(), 3), atol=0.02
        )


@pytest.mark.parametrize("convert", [qs.from_hmmlearn, qs.from_sofic, qs.from_emic, qs.to_hmmlearn])
def test_anything_else_is_refused(convert):
    with pytest.raises(qs.InputError, match="CategoricalHMM"):
        convert(CategoricalHMM(2))
