"""Seeded random models."""

import numpy as np

from qcircsim.linalg.matrices import gaussian, orthonormalize
from qcircsim.models.hmm import HMM
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Seed, generator, integer


def random_hmm(memory_dim: int, symbols: int = 2, *, seed: Seed = None) -> HMM:
    """A dense HMM. Each state's law over (symbol, next state) is uniform on the simplex."""
    size, symbols = _checked_sizes(memory_dim, symbols)
    laws = generator(seed).dirichlet(np.ones(symbols * size), size)
    return HMM(laws.T.reshape(symbols, size, size))


def random_unifilar(memory_dim: int, symbols: int = 2, *, seed: Seed = None) -> HMM:
    """A unifilar HMM in which every state leads to every other."""
    size, symbols = _checked_sizes(memory_dim, symbols)
    rng = generator(seed)
    successors = rng.integers(size, size=(symbols, size))
    tour = rng.permutation(size)
    successors[rng.integers(symbols, size=size), tour] = np.roll(tour, -1)
    symbol, state = np.indices(successors.shape)
    transitions = np.zeros((symbols, size, size))
    transitions[symbol, successors, state] = rng.dirichlet(np.ones(symbols), size).T
    return HMM(transitions)


def random_quantum(
    memory_dim: int, symbols: int = 2, *, kraus_rank: int = 1, real: bool = False, seed: Seed = None
) -> QuantumModel:
    """A model whose stacked Kraus operators are a Haar-random isometry."""
    kraus_rank = integer("kraus_rank", kraus_rank)
    size, symbols = _checked_sizes(memory_dim, symbols, kraus_rank)
    stack = gaussian((symbols * kraus_rank * size, size), generator(seed), real=real)
    # A lone unitary has no unique stationary state.
    initial = np.eye(size) / size if symbols * kraus_rank == 1 else None
    return QuantumModel(orthonormalize(stack).reshape(symbols, kraus_rank, size, size), initial)


def _checked_sizes(memory_dim: int, symbols: int, kraus_rank: int = 1) -> tuple[int, int]:
    memory_dim, symbols = integer("memory_dim", memory_dim), integer("symbols", symbols)
    limits.MEMORY.check("The random model", memory_dim)
    limits.ALPHABET.check("The random model", symbols)
    limits.TENSOR.check("The random model", symbols * kraus_rank * memory_dim**2)
    return memory_dim, symbols
