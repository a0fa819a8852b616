"""The model of a given size whose output has the lowest KL rate from its source's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from qcircsim.compression.forecasts import Forecasts
from qcircsim.compression.starts import started_like
from qcircsim.exact.sampling import sample_indices
from qcircsim.exact.words import probabilities
from qcircsim.learning.classical import ClassicalLearner
from qcircsim.learning.contexts import classical_guesses
from qcircsim.learning.corpus import Corpus
from qcircsim.learning.learner import Learner, Lesson, Parameters
from qcircsim.learning.quantum import QuantumLearner
from qcircsim.learning.race import Candidate, Race
from qcircsim.linalg.matrices import nearest_kraus, rank_one_factors
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.hmm import HMM
from qcircsim.models.minimization import minimize
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.models.truncation import truncate_frequencies, truncate_spectrum, truncate_states
from qcircsim.support.progress import progress
from qcircsim.support.threads import serial_blas

EXACT = 1e-12
# Above this many multiplications per symbol, the paper's method stands.
MAX_WORK = 2**18
MAX_ITERATIONS = 800
# The search stops when ten iterations gain less than this share of the rate.
RELATIVE_TOLERANCE = 2e-4
# Operators of rank one give much cheaper circuits. They are kept if they cost at most this share.
STRUCTURE_PRICE = 0.05


def best_quantum(source: QuantumModel, memory_dim: int, rng: np.random.Generator) -> Model:
    """With one operator per symbol if the source has one, and otherwise enough to match an HMM."""
    if memory_dim == 1:
        return QuantumModel(np.sqrt(_marginal(source)), alphabet=source.alphabet)
    direct = truncate_spectrum(source, memory_dim)
    learner = QuantumLearner(memory_dim, min(source.kraus_rank, memory_dim), mixed_start=False)
    if (work := len(source.alphabet) * learner.width**2) > MAX_WORK:
        return direct

    def learn(search: _Search) -> Model:
        count = int(np.clip(2**13 // work, 1, 24))
        sizes = (2**13 if memory_dim < 3 else 2**14, 2**17 if count > 1 else 2**15)
        rough, fine = (Forecasts(source, _affordable(size, source), rng) for size in sizes)
        points = [learner.from_model(direct, rng), *learner.starts([direct], rough, count, rng)]
        free = search.best(learner, points, rough if count > 1 else fine, fine, strength=0)
        plain = _with_rank_one_like(direct, as_quantum(free))
        rates = [search.judge.divergences(model).mean() for model in (plain, free)]
        return plain if rates[0] <= (1 + STRUCTURE_PRICE) * rates[1] else free

    return _improved(source, [direct], learn, rng)


def best_classical(source: Model, memory_dim: int, rng: np.random.Generator) -> Model:
    """An HMM, for a source of either kind."""
    direct: list[Model] = [HMM(_marginal(source), alphabet=source.alphabet)]
    if isinstance(source, HMM):
        source = minimize(source)
        if source.memory_dim <= memory_dim:
            return source
        cuts = (truncate_states, truncate_frequencies)
        direct = direct if memory_dim == 1 else [cut(source, memory_dim) for cut in cuts]
    if memory_dim == 1 or len(source.alphabet) * memory_dim**2 > MAX_WORK:
        return direct[0]

    def learn(search: _Search) -> Model:
        learner, count = ClassicalLearner(memory_dim), int(np.clip(2**12 // memory_dim**2, 3, 24))
        rough, fine = (_corpus(source, size, rng) for size in (2**16, 2**20))
        guesses = [direct[0], *classical_guesses(rough, memory_dim), *direct[1:]]
        points = list(learner.starts(guesses, rough, count, rng))
        return search.best(learner, points, rough, fine, strength=0.1)

    return _improved(source, direct, learn, rng)


@dataclass(frozen=True)
class _Search:
    source: Model
    judge: Forecasts
    tolerance: float
    rng: np.random.Generator
    report: Callable[[Any], None]

    def best(
        self,
        learner: Learner[Lesson],
        points: list[Parameters],
        rough: Lesson,
        fine: Lesson,
        strength: float,
    ) -> Model:
        """Race on the rough lesson, and finish on the fine one."""
        race = Race(rough, self.tolerance, MAX_ITERATIONS, self.report)
        winner = race.winner(Candidate(learner, point, strength) for point in points)
        best = race.explore(winner, 2 * (len(points) // 3), self.rng)
        Race(fine, self.tolerance, MAX_ITERATIONS, self.report).train(best, best.iterations + 150)
        return learner.model(best.point, self.source.alphabet)


def _improved(
    source: Model, direct: list[Model], learn: Callable[[_Search], Model], rng: np.random.Generator
) -> Model:
    """The learned model if it beats the direct ones on fresh samples, and else the best of them."""
    with progress("Compressing:") as report, serial_blas():
        judge = Forecasts(source, _affordable(2**17, source), rng)
        scored = [(judge.divergences(model), model) for model in direct]
        rates, baseline = min(scored, key=lambda pair: pair[0].mean())
        if rates.mean() < EXACT:
            return baseline
        tolerance = RELATIVE_TOLERANCE * min(rates.mean(), 0.1)
        learned = learn(_Search(source, judge, tolerance, rng, lambda _: report()))
        gain = Estimate.from_samples(rates - judge.divergences(learned))
        return started_like(source, learned, rng) if gain > gain.standard_error / 2 else baseline


def _with_rank_one_like(direct: QuantumModel, model: QuantumModel) -> QuantumModel:
    """Cut to rank one each symbol's operator that has it in ``direct``, such as a clock's tick."""
    kraus = model.kraus.copy()
    for symbol in range(len(kraus)) if direct.kraus_rank == 1 else ():
        if rank_one_factors(direct.kraus[symbol]) is not None:
            left, weights, right = np.linalg.svd(kraus[symbol, 0])
            kraus[symbol, 0] = weights[0] * np.outer(left[:, 0], right[0])
    return QuantumModel(nearest_kraus(kraus), model.initial, model.alphabet)


def _marginal(source: Model) -> np.ndarray:
    return probabilities(source.starting_from(None), 1)[:, None, None]


def _corpus(source: Model, symbols: int, rng: np.random.Generator) -> Corpus:
    steps = max(2048, 8 * source.memory_dim)
    sequences = sample_indices(source.starting_from(None), steps, max(symbols // steps, 8), rng)
    return Corpus(list(sequences), len(source.alphabet))


def _affordable(symbols: int, source: Model) -> int:
    """Fewer from a source that is slow to follow, or whose forecasts are large."""
    return max(2**12, min(symbols, 2**35 // source.tensor.size, 2**21 // len(source.alphabet)))
