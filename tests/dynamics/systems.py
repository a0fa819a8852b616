"""Systems with known behaviour, and slow solvers that share no code with the fast ones."""

import numpy as np
import scipy.linalg

from qcircsim import dynamics

X, Y, Z = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
LOWER, EXCITED = np.array([[[0, 1], [0, 0]], [[0, 0], [0, 1]]], float)
PLUS = np.array([1, 1]) / np.sqrt(2)


def random_matrix(size, rng):
    return (rng.normal(size=(size, size)) + 1j * rng.normal(size=(size, size))) / np.sqrt(2 * size)


def random_hermitian(size, rng):
    matrix = random_matrix(size, rng)
    return matrix + matrix.conj().T


def random_state(size, rng):
    matrix = random_matrix(size, rng)
    return matrix @ matrix.conj().T / np.linalg.norm(matrix) ** 2


def random_operators(size, channels, seed):
    """A Hamiltonian, jump operators and a mixed state."""
    rng = np.random.default_rng(seed)
    jumps = [0.6 * random_matrix(size, rng) for _ in range(channels)]
    return random_hermitian(size, rng), jumps, random_state(size, rng)


def atom(rabi=2.0, decay=1.0):
    return dynamics.Lindbladian(rabi / 2 * X, [np.sqrt(decay) * LOWER])


def annihilator(size):
    return np.diag(np.sqrt(np.arange(1.0, size)), 1)


def lindblad_rate(hamiltonian, jumps, state):
    rate = -1j * (hamiltonian @ state - state @ hamiltonian)
    for jump in jumps:
        loss = jump.conj().T @ jump
        rate = rate + jump @ state @ jump.conj().T - (loss @ state + state @ loss) / 2
    return rate


def matrix_of(linear_map, size):
    return np.array([linear_map(unit.reshape(size, size)).ravel() for unit in np.eye(size**2)]).T


def exact_states(hamiltonian, jumps, state, times):
    generator = matrix_of(lambda unit: lindblad_rate(hamiltonian, jumps, unit), len(state))
    vectors = [scipy.linalg.expm(generator * (time - times[0])) @ state.ravel() for time in times]
    return np.reshape(vectors, (-1, *state.shape))


def assert_within_sampling_error(result, expected):
    assert np.all(np.abs(result.expectations - expected) < 4.5 * result.standard_errors + 1e-4)
