"""How much a process remembers and how much it surprises, in bits."""

import numpy as np
from scipy.special import entr, rel_entr

from qcircsim.exact.sampling import sample_indices
from qcircsim.exact.words import probabilities
from qcircsim.linalg.markov import long_run_distribution
from qcircsim.metrics import monte_carlo
from qcircsim.metrics.beliefs import belief_chain
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.hmm import HMM
from qcircsim.models.minimization import minimize
from qcircsim.models.model import Model, check_model
from qcircsim.support.arguments import Array, Seed, generator
from qcircsim.support.errors import ConvergenceError, InputError

MAX_SUMMED_STEPS = 50_000
MAX_SAMPLED_HORIZON = 2**14


def memory_entropy(model: Model) -> float:
    """The Shannon or von Neumann entropy of the stationary memory, Eq. 20."""
    check_model(model)
    state = model.stationary
    return float(_bits(state if isinstance(model, HMM) else np.linalg.eigvalsh(state)))


def statistical_complexity(hmm: HMM) -> float:
    """C_mu: the memory entropy of the minimal unifilar machine."""
    minimal = minimize(hmm)
    if not minimal.is_unifilar:
        raise InputError(
            "hmm must be unifilar for C_mu, but its states are not causal states. "
            "Use memory_entropy for the entropy of its hidden state."
        )
    return memory_entropy(minimal)


def block_entropies(model: Model, steps: int) -> Array:
    """Entry L is H(X_1 ... X_L) of the stationary process, for L from 0 to ``steps``."""
    check_model(model)
    table, entropies = probabilities(model.starting_from(None), steps), []
    while table.ndim:
        entropies.append(_bits(table.ravel()))
        table = table.sum(axis=-1)
    return np.array([0.0, *entropies[::-1]])


def entropy_rate(model: Model, *, symbols: int | None = None, seed: Seed = 0) -> Estimate:
    """h = lim H(X_L | X_1 ... X_(L-1)), per symbol.

    It is exact for a unifilar HMM, or if an observer has finitely many beliefs. Otherwise it is
    estimated from about ``symbols`` sampled symbols.
    """
    check_model(model)
    if isinstance(model, HMM) and model.is_unifilar:
        return Estimate(model.stationary @ _bits(model.emission_matrix.T))
    chain = belief_chain([model], model.alphabet)
    if chain.matrix is not None:
        visits = long_run_distribution(chain.matrix.toarray(), chain.start)
        return Estimate(visits @ _bits(chain.forecasts[0]))
    size = monte_carlo.sample_size([model], symbols)
    sequences, burn_in = monte_carlo.long_sequences(model, size, seed)
    forecasts = monte_carlo.forecast_table(model.starting_from(None), sequences, model.alphabet)
    return Estimate.from_samples(_bits(forecasts[:, burn_in:]).mean(axis=1))


def excess_entropy(model: Model, *, symbols: int | None = None, seed: Seed = 0) -> Estimate:
    """E = I(past; future) = sum_L [H(X_L | X_1 ... X_(L-1)) - h], of the stationary process.

    It is exact if an observer has finitely many beliefs, and otherwise estimated from about
    ``symbols`` sampled symbols.
    """
    check_model(model)
    stationary = model.starting_from(None)
    chain = belief_chain([stationary], model.alphabet)
    if chain.matrix is not None:
        surprise = _bits(chain.forecasts[0])
        rate = long_run_distribution(chain.matrix.toarray(), chain.start) @ surprise
        total, beliefs = 0.0, chain.start
        for _ in range(MAX_SUMMED_STEPS):
            excess = beliefs @ surprise - rate
            if excess < 1e-11:  # The terms only decrease.
                return Estimate(total)
            total, beliefs = total + excess, chain.matrix @ beliefs
    return _sampled_excess_entropy(stationary, monte_carlo.sample_size([model], symbols), seed)


def _sampled_excess_entropy(model: Model, symbols: int, seed: Seed) -> Estimate:
    """Sum, over the future, what an observer who saw the past knows and a newcomer does not."""
    rng = generator(seed)
    horizon = max(32, 2 * model.memory_dim)
    while horizon <= MAX_SAMPLED_HORIZON:
        count = max(monte_carlo.MIN_SEQUENCES, symbols // (2 * horizon))
        sequences = sample_indices(model, 2 * horizon, count, rng)
        informed = monte_carlo.forecast_table(model, sequences, model.alphabet)[:, horizon:]
        newcomer = monte_carlo.forecast_table(model, sequences[:, horizon:], model.alphabet)
        gains = rel_entr(informed, np.where(newcomer > 0, newcomer, informed)).sum(2) / np.log(2)
        estimate = Estimate.from_samples(gains.sum(axis=1))
        if gains[:, horizon // 2 :].sum() / count < estimate.standard_error / 4 + 1e-9:
            return estimate
        horizon *= 4
    raise ConvergenceError(
        f"The excess entropy still grows after {horizon // 4:,} steps. It may be infinite."
    )


def _bits(distributions: Array) -> Array:
    return entr(np.clip(distributions, 0, 1)).sum(axis=-1) / np.log(2) + 0.0
