"""Fitting a quantum or a classical model to sequences."""

from collections.abc import Iterable, Iterator

from qcircsim.learning.classical import ClassicalLearner
from qcircsim.learning.contexts import classical_guesses, quantum_guesses
from qcircsim.learning.corpus import Corpus
from qcircsim.learning.dataset import Dataset
from qcircsim.learning.learner import Learner
from qcircsim.learning.plan import Plan
from qcircsim.learning.quantum import QuantumLearner
from qcircsim.learning.result import FitResult
from qcircsim.learning.stiefel import METHODS
from qcircsim.models.alphabet import Data, Label
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Seed, choice, integer
from qcircsim.support.errors import InputError
from qcircsim.support.tasks import Client

# Several operators per symbol cost D^4 per step, so larger memories get them only on request.
MAX_DIM_FOR_RANK_SEARCH = 8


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
    client: Client = None,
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
        regularization: The prior's strength. By default it is chosen on held-out data, which also
            stops a fit that begins to overfit.
        method: "lbfgs", or one of the paper's rules: "normalize" (a step and then Algorithm 2) or
            "cayley" (Eq. 40).
        start: A model to continue from, in place of the usual starts.
        end_symbol: A new label that is added to the end of each sequence, which makes the model
            a distribution over finite strings.
        client: A Dask client, whose workers then share the starts.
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

    def learners(size: int, dataset: Dataset) -> Iterator[Learner[Corpus]]:
        for rank in ranks or ([1, 2, 4] if 1 < size <= MAX_DIM_FOR_RANK_SEARCH else [1]):
            learner = QuantumLearner(size, rank, not dataset.stationary, method)
            entries = len(dataset.alphabet) * max(learner.width**2, rank * size**2)
            if entries > limits.FIT.maximum and rank > 1 and not ranks:
                return
            limits.FIT.check("This fit", entries)
            yield learner

    plan = Plan(learners, quantum_guesses, max_iterations, regularization, start, client)
    plan = plan.with_restarts(restarts, default=8, patience=2)
    return plan.fit(data, memory_dim, alphabet, end_symbol, seed)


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
    client: Client = None,
) -> FitResult[HMM]:
    """The HMM of the highest likelihood by Baum-Welch, regularized on held-out data.

    The HMM is edge-emitting, unless ``state_emitting`` asks for T = J E. By default 16 starts are
    raced. The other arguments are those of `fit_quantum`.
    """
    if start is not None:
        check_model(start, "start", HMM)

    def learners(size: int, dataset: Dataset) -> Iterator[Learner[Corpus]]:
        limits.FIT.check("This fit", len(dataset.alphabet) * size**2)
        yield ClassicalLearner(size, state_emitting)

    plan = Plan(learners, classical_guesses, max_iterations, regularization, start, client)
    plan = plan.with_restarts(restarts, default=16, patience=12)
    return plan.fit(data, memory_dim, alphabet, end_symbol, seed)
