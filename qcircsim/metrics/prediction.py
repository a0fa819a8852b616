"""How well a model predicts data, or the future of another model."""

import numpy as np

from qcircsim.exact.likelihood import condition, encoded_scores
from qcircsim.exact.sampling import sample
from qcircsim.metrics.distances import bhattacharyya
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.alphabet import Data, encode
from qcircsim.models.model import Model, check_model
from qcircsim.support.arguments import Array, Seed, integer
from qcircsim.support.errors import InputError

BATCHES = 20


def bits_per_symbol(model: Model, data: Data) -> Estimate:
    """-log2 P(data) per symbol. Its standard error comes from 20 consecutive batches."""
    check_model(model)
    encoded = encode(data, model.alphabet)
    if len(encoded.indices) == 0:
        raise InputError("data must hold at least one symbol, but is empty.")
    return mean_bits(encoded_scores(model, encoded))


def mean_bits(scores: Array) -> Estimate:
    """The mean surprise of log-probabilities. Batches allow for the correlation of neighbours."""
    bits = -scores.mean() / np.log(2) + 0.0
    if not np.isfinite(bits) or len(scores) < 2:
        return Estimate(bits, 0 if np.isinf(bits) else np.inf)
    means = np.array([batch.mean() for batch in np.array_split(scores, min(BATCHES, len(scores)))])
    return Estimate(bits, Estimate.from_samples(means).standard_error / np.log(2))


def predictive_bhattacharyya(
    source: Model,
    model: Model,
    steps: int,
    *,
    pasts: int = 1000,
    past_steps: int = 100,
    seed: Seed = 0,
) -> Estimate:
    """`bhattacharyya` of the next ``steps`` symbols, averaged over pasts drawn from ``source``.

    Each model is conditioned on the past. A past that ``model`` forbids counts as 0.
    """
    check_model(source, "source")
    check_model(model)
    values = []
    for past in sample(source, past_steps, shots=integer("pasts", pasts, minimum=2), seed=seed):
        try:
            informed = condition(model, past)
        except InputError:
            values.append(0.0)
        else:
            values.append(bhattacharyya(condition(source, past), informed, steps))
    return Estimate.from_samples(np.array(values))
