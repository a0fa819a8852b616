"""How well a model predicts a set of sequences."""

from dataclasses import dataclass

import numpy as np

from qcircsim.exact.likelihood import encoded_scores, predict
from qcircsim.metrics.estimate import Estimate
from qcircsim.metrics.prediction import mean_bits
from qcircsim.models.alphabet import Label, encode
from qcircsim.models.model import Model


@dataclass(frozen=True)
class Scores:
    """``next_symbol`` follows the last sequence, and is None if the model forbids that one."""

    sequences: int
    symbols: int
    log_likelihood: float
    bits_per_symbol: Estimate
    impossible_symbols: int
    next_symbol: dict[Label, float] | None


def summarize_scores(model: Model, sequences: list[list[Label]]) -> Scores:
    data = encode(sequences, model.alphabet)
    scores = encoded_scores(model, data)
    possible = np.isfinite(scores[data.offsets[-2] :]).all()
    return Scores(
        sequences=len(data),
        symbols=len(scores),
        log_likelihood=float(scores.sum()),
        bits_per_symbol=mean_bits(scores),
        impossible_symbols=int(np.isneginf(scores).sum()),
        next_symbol=predict(model, sequences[-1]) if possible else None,
    )
