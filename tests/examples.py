"""Models that many tests share."""

import numpy as np
import pytest
import scipy.linalg

import qcircsim as qs
from qcircsim import processes


def cycle(word):
    """The periodic process that repeats a binary word."""
    transitions = np.zeros((2, len(word), len(word)))
    for place, symbol in enumerate(word):
        transitions[int(symbol), (place + 1) % len(word), place] = 1
    return qs.HMM(transitions)


def two_coins(initial=(0.25, 0.75)):
    """One of two coins is chosen once, and then tossed for ever."""
    return qs.HMM([np.diag([0.9, 0.1]), np.diag([0.1, 0.9])], initial)


def with_transient():
    transitions = [[[0.3, 0, 0], [0, 0.5, 1], [0, 0, 0]], [[0, 0, 0], [0.7, 0, 0], [0, 0.5, 0]]]
    return qs.HMM(transitions, [1, 0, 0])


def equation_32(period):
    kraus = np.zeros((2, period, period))
    kraus[0], kraus[1, :, -1] = np.eye(period, k=-1), period**-0.5
    return kraus


def renewal_with(weights):
    return processes.renewal(weights / np.sum(weights))


def near_identity(size, strength, seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(2 * size, 2 * size)) + 1j * rng.normal(size=(2 * size, 2 * size))
    unitary = scipy.linalg.expm(1j * strength * (noise + noise.conj().T))
    return qs.QuantumModel(unitary[:, :size].reshape(2, size, size), np.eye(size) / size)


def low_rank(size, rank, seed):
    kraus = processes.random_quantum(size, seed=seed).kraus[:, 0].copy()
    kraus[1, rank:] = 0
    return qs.normalize(kraus)


SMALL = {
    "unifilar": lambda: processes.random_unifilar(4, seed=11),
    "unifilar, 3 symbols": lambda: processes.random_unifilar(3, 3, seed=12),
    "non-unifilar": lambda: processes.random_hmm(3, seed=13),
    "simple non-unifilar": processes.simple_nonunifilar_source,
    "complex": lambda: processes.random_quantum(4, seed=14),
    "real, 5 levels": lambda: processes.random_quantum(5, real=True, seed=15),
    "two Kraus, 3 symbols": lambda: processes.random_quantum(2, 3, kraus_rank=2, seed=16),
    "pure start": lambda: processes.random_quantum(3, seed=17).starting_from([0.6, 0, 0.8j]),
    "real with complex start": lambda: processes.random_quantum(
        2, real=True, seed=18
    ).starting_from([0.6, 0.8j]),
    "renewal": lambda: processes.renewal(5),
    "first-order chain": lambda: processes.markov_chain(
        [[0.1, 0.2, 0.7], [0.5, 0.5, 0], [0.3, 0.3, 0.4]]
    ),
    "periodic": lambda: cycle("001"),
    "transient": with_transient,
    "two classes": two_coins,
    "one state": lambda: qs.HMM([[[0.2]], [[0.5]], [[0.3]]]),
    "one symbol": lambda: qs.HMM([[[0.3, 1], [0.7, 0]]]),
}

each_small_model = pytest.mark.parametrize("make", SMALL.values(), ids=SMALL)
