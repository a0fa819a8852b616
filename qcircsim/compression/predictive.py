"""The model of a given size whose output has the lowest KL rate from its source's."""

from collections.abc import Callable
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
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.hmm import HMM
from qcircsim.models.minimization import minimize
from qcircsim.models.model import Model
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


def predictive(source: Model, memory_dim: int, rng: np.random.Generator) -> Model:
    """Learn from the source, starting at the paper's methods. Keep those unless it beats them."""
    if memory_dim == 1:
        law = probabilities(source.starting_from(None), 1)[:, None, None]
        kind, tensor = (HMM, law) if isinstance(source, HMM) else (QuantumModel, np.sqrt(law))
        return kind(tensor, alphabet=source.alphabet)
    if isinstance(source, HMM):
        source = minimize(source)
        if source.memory_dim <= memory_dim:
            return source
        direct: list[Model] = [
            cut(source, memory_dim) for cut in (truncate_states, truncate_frequencies)
        ]
    else:
        direct = [truncate_spectrum(source, memory_dim)]

    with progress(f"Compressing to {memory_dim}:") as report, serial_blas():
        judge = Forecasts(source, _symbols(2**17, source), rng)
        rates, baseline = min(
            ((judge.divergences(m), m) for m in direct), key=lambda p: p[0].mean()
        )
        if rates.mean() < EXACT:
            return baseline
        tolerance = RELATIVE_TOLERANCE * min(rates.mean(), 0.1)
        learn = _classical if isinstance(source, HMM) else _quantum
        learned = learn(source, direct, memory_dim, tolerance, rng, lambda _: report())
        if learned is None:
            return baseline
        gain = Estimate.from_samples(rates - judge.divergences(learned))
        return started_like(source, learned, rng) if gain > gain.standard_error / 2 else baseline


def _quantum(
    source: Any,
    direct: list[Model],
    size: int,
    tolerance: float,
    rng: np.random.Generator,
    report: Callable[[Any], None],
) -> Model | None:
    # With as many operators per symbol as levels, it can do all that an HMM of its size can.
    learner = QuantumLearner(size, min(source.kraus_rank, size), mixed_start=False)
    work = len(source.alphabet) * (2 * size if learner.kraus_rank == 1 else size**2) ** 2
    if work > MAX_WORK:
        return None
    rough, fine = (
        Forecasts(source, _symbols(n, source), rng)
        for n in (2**13, 2**16 if work < 2**12 else 2**15)
    )
    count = int(np.clip(2**13 // work, 1, 32))
    points = [learner.from_model(direct[0], rng), *learner.starts(direct, rough, count, rng)]
    lessons = (rough if work < 2**12 else fine), fine
    best = _raced(learner, points, lessons, 0, count // 2, tolerance, rng, report)
    return learner.model(best, source.alphabet)


def _classical(
    source: Any,
    direct: list[Model],
    size: int,
    tolerance: float,
    rng: np.random.Generator,
    report: Callable[[Any], None],
) -> Model | None:
    learner, work = ClassicalLearner(size), size**2
    if len(source.alphabet) * work > MAX_WORK:
        return None
    steps = max(2048, 8 * source.memory_dim)
    rough, fine = (
        Corpus(
            list(sample_indices(source.starting_from(None), steps, max(n // steps, 8), rng)),
            len(source.alphabet),
        )
        for n in (2**16, 2**20)
    )
    count = int(np.clip(2**12 // work, 3, 24))
    points = list(learner.starts([*direct, *classical_guesses(rough, size)], rough, count, rng))
    best = _raced(learner, points, (rough, fine), 0.1, count // 2, tolerance, rng, report)
    return learner.model(best, source.alphabet)


def _raced(
    learner: Learner[Lesson],
    points: list[Parameters],
    lessons: tuple[Lesson, Lesson],
    strength: float,
    patience: int,
    tolerance: float,
    rng: np.random.Generator,
    report: Callable[[Any], None],
) -> Parameters:
    """Race on the first lesson, and finish on the second."""
    rough, fine = (Race(lesson, tolerance, MAX_ITERATIONS, report) for lesson in lessons)
    winner = rough.winner(Candidate(learner, point, strength) for point in points)
    best = rough.explore(winner, patience, rng)
    fine.train(best, best.iterations + MAX_ITERATIONS // 4)
    return best.point


def _symbols(wanted: int, source: Model) -> int:
    """Fewer from a source that is slow to follow, or whose forecasts are large."""
    return int(max(2**12, min(wanted, 2**35 // source.tensor.size, 2**21 // len(source.alphabet))))
