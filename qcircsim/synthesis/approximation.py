"""The most accurate step within a budget of two-qubit gates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qcircsim.compression.methods import compress
from qcircsim.linalg.matrices import bit_count, psd_factor
from qcircsim.metrics.distances import kl_rate
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.minimization import reachable_part
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import choice, integer
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.synthesis import routes
from qcircsim.synthesis.fitting import EFFORTS, Effort, Search
from qcircsim.synthesis.gates import merged, two_qubit_count
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.layout import Couplings, Layout
from qcircsim.synthesis.reading import realised_model
from qcircsim.synthesis.step import CompiledStep, compile_step, finished_step

RANKING_SYMBOLS = 2**16
# A memory that needs this many times the budget to be exact is past being of use.
MAX_SHORTFALL = 8
# Beyond this many times, the fit's error swamps what a slower compression would gain.
WORTH_COMPRESSING = 2


@dataclass(frozen=True)
class Approximation:
    """The result of `approximate`.

    Attributes:
        step: Pass it to `build_circuit`, `resources` or `run` in place of a model.
        model: The model that the step really realises.
        error: `kl_rate` from the requested model to that one, in nats per symbol.
    """

    step: CompiledStep
    model: QuantumModel
    error: Estimate


def approximate(
    model: Model,
    two_qubit_gates: int,
    *,
    form: str = "static",
    backend: Couplings = None,
    effort: str = "default",
) -> Approximation:
    """The step with the lowest KL rate that was found within ``two_qubit_gates`` executed gates.

    The candidates are exact steps of the model's compressions, and templates of that length fitted
    to them. The other arguments are those of `compile_step`.
    """
    budget = integer("two_qubit_gates", two_qubit_gates, minimum=0)
    form = choice("form", form, ("static", "feed_forward"))
    search_effort = EFFORTS[choice("effort", effort, EFFORTS)]
    source, layout = reachable_part(as_quantum(model)), Layout.of(backend)
    candidates = []
    for size in _sizes(source.memory_dim):
        small = reachable_part(compress(source, size, method="spectral"))
        search = _search(small, form, layout)
        if not layout.holds(
            routes.generic_width(search.instrument, feed_forward=search.feed_forward)
        ):
            continue
        # An exact fit is tried only where counting parameters gives it a chance.
        hopeful = search.first_length(search_effort) <= max(budget, search_effort.shorten_below)
        if search.first_length(search_effort) <= WORTH_COMPRESSING * (budget + 1):
            small = reachable_part(compress(source, size))
            search = _search(small, form, layout)
        if hopeful or routes.has_structure(search.instrument, form):
            exact = compile_step(
                small, form=form, backend=backend, effort=effort if hopeful else "low"
            )
            if two_qubit_count(exact.gates) <= budget:
                if size == source.memory_dim:
                    return Approximation(exact, exact.model, Estimate(0))
                candidates.append(exact)
                continue
        candidates += _fitted(small, search, budget, search_effort, form, layout)
    if not candidates:
        layout.require(routes.generic_width(search.instrument, feed_forward=search.feed_forward))
        raise InputError(f"two_qubit_gates must allow some step at this effort, but is {budget}.")
    best = min(candidates, key=lambda step: kl_rate(model, step.model, symbols=RANKING_SYMBOLS))
    return Approximation(best, best.model, kl_rate(model, best.model, seed=1))


def _sizes(memory_dim: int) -> list[int]:
    """The memory sizes to try, largest first: each up to 8, and then those that fill the qubits."""
    sizes = {memory_dim, *range(1, 9), *(2**bits for bits in range(bit_count(memory_dim)))}
    return sorted((size for size in sizes if size <= memory_dim), reverse=True)


def _search(model: QuantumModel, form: str, layout: Layout) -> Search:
    """A search that weighs each memory level by how often the process is there."""
    values, vectors = np.linalg.eigh(model.stationary)
    instrument = Instrument.from_kraus(model.kraus)
    feed_forward = form == "feed_forward"
    edges = layout.edges_among(routes.generic_width(instrument, feed_forward=feed_forward))
    weights = vectors * np.sqrt(np.maximum(values, 1e-6) * len(values))
    return Search(instrument, edges, feed_forward, weights)


def _fitted(
    model: QuantumModel, search: Search, budget: int, effort: Effort, form: str, layout: Layout
) -> Iterator[CompiledStep]:
    """The closest template of the budget's length, as a step of the model that it realises."""
    too_short = search.first_length(effort) > MAX_SHORTFALL * (budget + 1)
    if too_short or search.equations > effort.max_equations:
        return
    attempts = effort.attempts * int(np.clip(1000 // max(search.equations, 1), 1, 8))
    with progress(f"Fitting {model.memory_dim} levels:") as report:
        fits = [search.attempt(budget, number, report) for number in range(attempts)]
    _, construction = min(fits, key=lambda fit: fit[0])
    gates, levels = merged(construction.gates), len(construction.gauge)
    qubits = routes.generic_width(search.instrument, feed_forward=search.feed_forward)
    basis = np.eye(2**qubits, levels)
    start = basis @ construction.gauge @ psd_factor(model.initial)
    realised = realised_model(gates, basis, start, model.alphabet)
    if model.starts_stationary:
        realised = realised.starting_from(None)
    yield finished_step(realised, Construction("approximate", gates, np.eye(levels)), form, layout)
