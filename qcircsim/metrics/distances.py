"""How far apart the outputs of two models are. Symbols are matched by label."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, rel_entr

from qcircsim.exact.evolution import over_alphabet
from qcircsim.exact.likelihood import encoded_scores
from qcircsim.exact.sampling import sample_indices
from qcircsim.exact.words import probabilities
from qcircsim.linalg.markov import long_run_distribution
from qcircsim.metrics import monte_carlo
from qcircsim.metrics.beliefs import TRUSTED_WORD, belief_chain
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.alphabet import Encoded, joint_alphabet
from qcircsim.models.model import Model, check_model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator, integer

LISTED_WORDS = 2**22


def kl_rate(source: Model, model: Model, *, symbols: int | None = None, seed: Seed = 0) -> Estimate:
    """lim KL(P_source || P_model) / L: the cost per symbol of taking ``model`` for ``source``.

    It is exact if an observer of both has finitely many beliefs, and otherwise estimated from
    about ``symbols`` sampled symbols. It is ``inf`` if the model forbids a word of the source.
    """
    check_model(source, "source")
    check_model(model)
    alphabet = joint_alphabet(source.alphabet, model.alphabet)
    chain = belief_chain([source, model], alphabet)
    if chain.forbidden:
        return Estimate(np.inf)
    if chain.matrix is not None:
        visits = long_run_distribution(chain.matrix.toarray(), chain.start)
        return Estimate(visits @ _divergences(*chain.forecasts))

    size = monte_carlo.sample_size([source, model], symbols)
    sequences, burn_in = monte_carlo.long_sequences(source, size, seed)
    # The sequences begin in mid-process, so the model must not be sure where it starts.
    unsure = model.starting_from((model.initial + model.stationary) / 2)
    truth = monte_carlo.forecast_table(source.starting_from(None), sequences, alphabet)[:, burn_in:]
    guess = monte_carlo.forecast_table(unsure, sequences, alphabet)[:, burn_in:]
    if ((truth > TRUSTED_WORD) & (guess == 0)).any():
        return Estimate(np.inf)
    return Estimate.from_samples(_divergences(truth, guess).mean(axis=1))


def bhattacharyya(
    a: Model, b: Model, steps: int, *, shots: int = 20_000, seed: Seed = 0
) -> Estimate:
    """The sum of sqrt(P_a P_b) over the words of ``steps`` symbols, from the initial states.

    It is exact up to 2^22 words, and beyond them estimated from ``shots`` words of each model.
    """
    return _sum_over_words(lambda p, q: np.sqrt(p * q), a, b, steps, shots, seed)


def total_variation(
    a: Model, b: Model, steps: int, *, shots: int = 20_000, seed: Seed = 0
) -> Estimate:
    """Half the sum of |P_a - P_b| over the same words as in `bhattacharyya`."""
    return _sum_over_words(lambda p, q: np.abs(p - q) / 2, a, b, steps, shots, seed)


def _sum_over_words(
    term: Callable[[Array, Array], Array], a: Model, b: Model, steps: int, shots: int, seed: Seed
) -> Estimate:
    """``term`` scales like a probability, so it can be averaged over the models' mixture."""
    check_model(a, "a")
    check_model(b, "b")
    steps, shots = integer("steps", steps, minimum=0), integer("shots", shots, minimum=2)
    alphabet, rng = joint_alphabet(a.alphabet, b.alphabet), generator(seed)
    pair = [over_alphabet(model, alphabet) for model in (a, b)]
    if steps <= limits.WORD_LENGTH.maximum and len(alphabet) ** steps <= LISTED_WORDS:
        return Estimate(min(1.0, term(*(probabilities(model, steps) for model in pair)).sum()))
    limits.TENSOR.check(f"Comparing {shots:,} words of {steps:,} steps", shots * steps)
    samples = np.zeros(shots)
    for source in pair:
        words = Encoded.from_rows(sample_indices(source, steps, shots, rng))
        first, second = (encoded_scores(m, words).reshape(shots, -1).sum(axis=1) for m in pair)
        samples += term(expit(first - second), expit(second - first))
    return Estimate.from_samples(samples)


def _divergences(truth: Array, guess: Array) -> Array:
    """KL over the last axis. Zeros that remain in ``guess`` are round-off, and are skipped."""
    return np.maximum(rel_entr(truth, np.where(guess > 0, guess, truth)).sum(axis=-1), 0)
