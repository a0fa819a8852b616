import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes


def test_renewal_gaps_follow_the_law():
    law = [0.1, 0, 0.6, 0.3]
    after_tick = qs.condition(processes.renewal([*law, 0]), "1")
    gaps = [np.exp(qs.log_likelihood(after_tick, "0" * zeros + "1")) for zeros in range(5)]
    np.testing.assert_allclose(gaps, [*law, 0], atol=1e-15)


@pytest.mark.parametrize(("coupling", "field"), [(0.7, 0), (0.7, -0.3), (-1.1, 0.4)])
def test_the_ising_chain_follows_its_transfer_matrix(coupling, field):
    spins = np.array([-1, 1])
    transfer = np.exp(
        (coupling * np.outer(spins, spins) + field * np.add.outer(spins, spins) / 2) / 1.3
    )
    values, vectors = np.linalg.eigh(transfer)
    pairs = np.outer(vectors[:, -1], vectors[:, -1]) * transfer / values[-1]
    np.testing.assert_allclose(qs.probabilities(processes.ising(coupling, field, 1.3), 2), pairs)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_markov_chain_has_its_conditionals(order):
    conditionals = np.random.default_rng(order).dirichlet(np.ones(3), (3,) * order)
    words = qs.probabilities(processes.markov_chain(conditionals), order + 1)
    np.testing.assert_allclose(words / words.sum(axis=-1, keepdims=True), conditionals)


def test_forbidden_words():
    assert qs.log_likelihood(processes.golden_mean(), "00") == -np.inf
    assert qs.log_likelihood(processes.even(), "01110") == -np.inf
    assert qs.log_likelihood(processes.nemo(), "101") == -np.inf


def test_names():
    assert processes.from_name("renewal:32") == processes.renewal(32)
    assert processes.from_name("renewal:1/4,0.75") == processes.renewal([0.25, 0.75])
    assert processes.from_name("Golden-Mean") == processes.golden_mean()
    assert processes.from_name("ising:0.5,temperature=2") == processes.ising(0.5, 0, 2)
    assert processes.from_name("markov_chain:0.2,0.8").is_unifilar
    assert processes.from_name("random_quantum:3,2,5") == processes.random_quantum(3, seed=5)
    assert processes.from_name("random_hmm:3") != processes.from_name("random_hmm:3,seed=1")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("renewl:3", "Did you mean renewal"),
        ("renewal", "renewal:period"),
        ("renewal:x", "numbers"),
        ("renewal:2.5", "integer"),
        ("renewal:1000000000", "limit"),
        ("even:1.5", "from 0 to 1"),
        ("even:nan", "finite"),
        ("markov_chain:0.1,0.2,0.3", "histories"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(qs.InputError, match=message):
        processes.from_name(name)
