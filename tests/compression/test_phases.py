import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from qcircsim.compression.phases import _loss
from tests import reference
from tests.examples import SMALL

HMMS = [
    "unifilar",
    "unifilar, 3 symbols",
    "non-unifilar",
    "renewal",
    "periodic",
    "transient",
    "two classes",
    "one state",
]


@pytest.mark.parametrize("name", HMMS)
def test_phases_leave_the_output_alone(name):
    hmm = SMALL[name]()
    phases = np.random.default_rng(0).uniform(-3, 3, hmm.transitions.shape)
    model, states = qs.quantize(hmm, phases=phases), qs.memory_states(hmm, phases=phases)
    np.testing.assert_allclose(
        reference.enumerate_words(model, 5), reference.enumerate_words(hmm, 5), atol=1e-10
    )
    np.testing.assert_allclose(
        states.conj().T @ states, qs.gram_matrix(hmm, phases=phases), atol=1e-10
    )


@pytest.mark.parametrize("name", HMMS[:3])
def test_the_gradient_by_the_phases(name):
    hmm = SMALL[name]()
    angles, along = np.random.default_rng(1).normal(size=(2, np.count_nonzero(hmm.transitions)))

    def loss(step):
        return _loss(hmm, hmm.stationary, lambda v: (v @ v, 2 * v), angles + step * along)

    assert loss(0)[1] @ along == pytest.approx((loss(1e-6)[0] - loss(-1e-6)[0]) / 2e-6, rel=1e-5)


def test_phases_lower_an_entropy_only_where_they_can():
    nemo, coin = processes.nemo(), processes.perturbed_coin(0.2)
    assert (
        qs.memory_entropy(qs.quantize(nemo, phases=qs.best_phases(nemo)))
        < 1.0
        < qs.memory_entropy(qs.quantize(nemo))
    )
    assert not qs.best_phases(coin).any()


def test_three_states_fit_in_a_qubit():
    """The overlaps can be 1/2 with a loop phase of pi, as for three states on a great circle."""
    chain = processes.markov_chain(np.eye(3) / 2 + 1 / 6)
    model = qs.quantize(chain, phases=qs.best_phases(chain, objective="dimension"))
    assert (qs.quantize(chain).memory_dim, model.memory_dim) == (3, 2)
    assert qs.total_variation(chain, model, 6) < 1e-9


def test_phases_of_the_wrong_shape():
    with pytest.raises(qs.InputError, match=r"shape \(2, 3, 3\) or \(2, 3\)"):
        qs.quantize(processes.nemo(), phases=[0, 1])
