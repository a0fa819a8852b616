"""Fitting a quantum or a classical model to sequences."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np

from qcircsim.learning.classical import ClassicalLearner
from qcircsim.learning.dataset import Dataset
from qcircsim.learning.learner import Learner
from qcircsim.learning.quantum import QuantumLearner
from qcircsim.learning.search import Candidate, Search, shortfall
from qcircsim.learning.stiefel import METHODS
from qcircsim.metrics.estimate import Estimate
from qcircsim.metrics.prediction import mean_bits
from qcircsim.models.alphabet import Data, Label
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, SameKind, check_model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, choice, generator, integer, number
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.support.threads import serial_blas

# Several operators per symbol cost D^4 per step, so larger memories get them only on request.
MAX_DIM_FOR_RANK_SEARCH = 8
# A costlier model must predict better by this many standard errors.
EVIDENCE = 1.0


@dataclass(frozen=True, eq=False)
class FitResult(Generic[SameKind]):
    """The outcome of `fit_quantum` or `fit_classical`.

    Attributes:
        model: The fitted model.
        iterations: Those that led from its start to this model, not counting other starts.
        stop_reason: "converged", "max_iterations" or "interrupted".
        learning_curve: Its loss in nats per symbol, prior included, at its start and after each
            iteration. It may jump where the prior changes, or the held-out data joins.
        held_out: Bits per symbol on the held-out fifth, before the model learned from that too.
        held_out_by_size: The same for each memory size that was tried.
        regularization: The prior's strength, in observations per memory level.
    """

    model: SameKind
    iterations: int
    stop_reason: str
    learning_curve: Array = field(repr=False)
    held_out: Estimate
    held_out_by_size: dict[int, Estimate] = field(repr=False)
    regularization: float


class FitInterrupted(KeyboardInterrupt):
    """Ctrl-C during a fit. ``result`` holds the best model so far."""

    def __init__(self, result: FitResult[Any]) -> None:
        super().__init__()
        self.result = result


def fit_quantum(
    data: Data,
    memory_dim: int | Iterable[int],
    *,
    seed: Seed = None,
    alphabet: Iterable[Label] | None = None,
    restarts: int | None = None,
    max_iterations: int = 2000,
    kraus_rank: int | None = None,
    regularization: float | None = None,
    method: str = "lbfgs",
    start: Model | None = None,
    end_symbol: Label | None = None,
) -> FitResult[QuantumModel]:
    """The quantum model of the highest likelihood, regularized on held-out data (Eq. 33 to 41).

    Args:
        data: Sequences of labels. With ten or more, the initial state is learned. Otherwise it is
            the stationary state.
        memory_dim: The memory's size. Of several, the smallest that is as good as the best wins.
        seed: For the starts and the choice of held-out sequences.
        alphabet: By default the sorted labels of the data. Unseen ones keep a small probability.
        restarts: The number of starts to race. By default 8, and further tries around the winner.
        max_iterations: For the whole path from a start to the result.
        kraus_rank: Operators per symbol. By default the fewest of 1, 2 and 4 that are as good as
            more, up to 8 levels, and 1 beyond.
        regularization: The prior's strength. By default it is chosen on held-out data.
        method: "lbfgs", or one of the paper's rules: "normalize" (a step and then Algorithm 2) or
            "cayley" (Eq. 40).
        start: A model to continue from, in place of the usual starts.
        end_symbol: A new label that is added to the end of each sequence, which makes the model
            a distribution over finite strings.
    """
    choice("method", method, METHODS)
    ranks = None if kraus_rank is None else [integer("kraus_rank", kraus_rank)]
    if start is not None:
        start = as_quantum(start)
        ranks = ranks or [start.kraus_rank]
        if start.kraus_rank > ranks[0]:
            raise InputError(
                f"kraus_rank must be at least the start's, {start.kraus_rank}, but is {kraus_rank}."
            )

    def learners(size: int, dataset: Dataset) -> Iterator[Learner]:
        for rank in ranks or ([1, 2, 4] if 1 < size <= MAX_DIM_FOR_RANK_SEARCH else [1]):
            width = 2 * size if rank == 1 else size**2
            limits.FIT.check("This fit", len(dataset.alphabet) * max(width**2, rank * size**2))
            yield QuantumLearner(size, rank, not dataset.stationary, method)

    options = _Options(
        restarts, max_iterations, regularization, start, default_restarts=8, shakes=2
    )
    return options.fit(data, memory_dim, alphabet, end_symbol, seed, learners)


def fit_classical(
    data: Data,
    memory_dim: int | Iterable[int],
    *,
    seed: Seed = None,
    alphabet: Iterable[Label] | None = None,
    restarts: int | None = None,
    max_iterations: int = 2000,
    state_emitting: bool = False,
    regularization: float | None = None,
    start: HMM | None = None,
    end_symbol: Label | None = None,
) -> FitResult[HMM]:
    """The HMM of the highest likelihood by Baum-Welch, regularized on held-out data.

    The HMM is edge-emitting, unless ``state_emitting`` asks for T = J E. By default 16 starts are
    raced. The other arguments are those of `fit_quantum`.
    """
    if start is not None:
        check_model(start, "start", HMM)

    def learners(size: int, dataset: Dataset) -> Iterator[Learner]:
        limits.FIT.check("This fit", len(dataset.alphabet) * size**2)
        yield ClassicalLearner(size, state_emitting)

    options = _Options(
        restarts, max_iterations, regularization, start, default_restarts=16, shakes=8
    )
    return options.fit(data, memory_dim, alphabet, end_symbol, seed, learners)


@dataclass(frozen=True)
class _Options:
    restarts: int | None
    max_iterations: int
    regularization: float | None
    start: Model | None
    default_restarts: int
    shakes: int

    def __post_init__(self) -> None:
        integer("max_iterations", self.max_iterations)
        if self.restarts is not None:
            integer("restarts", self.restarts)
        if self.regularization is not None:
            number("regularization", self.regularization, 0)

    def fit(
        self,
        data: Data,
        memory_dim: int | Iterable[int],
        alphabet: Iterable[Label] | None,
        end_symbol: Label | None,
        seed: Seed,
        learners: Callable[[int, Dataset], Iterator[Learner]],
    ) -> FitResult[Any]:
        given = list(memory_dim) if isinstance(memory_dim, Iterable) else [memory_dim]
        sizes = sorted({integer("memory_dim", size) for size in given or [given]})
        rng = generator(seed)
        if self.start is not None and alphabet is None:
            alphabet = self.start.alphabet
        dataset = Dataset.of(data, alphabet, end_symbol, rng)
        if self.start is not None and (
            self.start.alphabet != dataset.alphabet or self.start.memory_dim > sizes[0]
        ):
            raise InputError(
                f"start must have the fit's alphabet and at most {sizes[0]} levels, but is {self.start!r}."
            )
        plan = {size: list(learners(size, dataset)) for size in sizes}

        by_size: dict[int, Candidate] = {}
        with progress("Fitting:") as report, serial_blas():
            search = Search(dataset, self.max_iterations, rng, report)
            try:
                for size in sizes:
                    by_size[size] = self._cheapest_good(search, plan[size])
                best = min(by_size.values(), key=lambda each: each.held_out)
                chosen = next(
                    each for each in by_size.values() if shortfall(each, best) <= EVIDENCE
                )
                search.finish(chosen)
            except KeyboardInterrupt:
                if search.leader is None:
                    raise
                raise FitInterrupted(
                    _result(search, search.leader, by_size, "interrupted")
                ) from None
        return _result(
            search, chosen, by_size, "converged" if chosen.converged else "max_iterations"
        )

    def _cheapest_good(self, search: Search, learners: list[Learner]) -> Candidate:
        """Try the learners in order of cost, for as long as each is clearly better than the last."""
        first, *costlier = learners
        count, rng = self.restarts or self.default_restarts, search.rng
        if self.start is None:
            starts = list(first.starts(search.dataset.training, count, rng))
        else:
            starts = [first.from_model(self.start, rng)]
        thorough = self.restarts is None and self.start is None
        best = search.best_of(first, starts, self.regularization, self.shakes * thorough)
        for learner in costlier:
            starts = [learner.from_model(search.model(best), rng)]
            starts += learner.starts(search.dataset.training, count // 2 - 1, rng)
            rival = search.best_of(learner, starts, self.regularization, 0)
            if shortfall(best, rival) <= EVIDENCE:
                break
            best = rival
        return best


def _result(
    search: Search, candidate: Candidate, by_size: dict[int, Candidate], reason: str
) -> FitResult[Any]:
    def held_out(each: Candidate) -> Estimate:
        return Estimate(np.nan) if each.scores is None else mean_bits(each.scores)

    return FitResult(  # type: ignore[type-var]
        model=search.model(candidate),
        iterations=candidate.iterations,
        stop_reason=reason,
        learning_curve=np.array(candidate.curve),
        held_out=held_out(candidate),
        held_out_by_size={size: held_out(each) for size, each in by_size.items()},
        regularization=candidate.strength,
    )
