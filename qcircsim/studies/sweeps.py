"""Accuracy, entropy and cost against the memory's size: does a quantum memory help?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from qcircsim.circuit.counting import resources
from qcircsim.compression.methods import METHODS, VERSION, compress
from qcircsim.compression.predictive import EXACT, best_classical
from qcircsim.io import cache
from qcircsim.metrics.distances import kl_rate
from qcircsim.metrics.entropies import memory_entropy
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import choice, generator, sizes
from qcircsim.support.progress import progress
from qcircsim.support.tasks import Client, as_finished
from qcircsim.synthesis.routes import COMPILER_VERSION


@dataclass(frozen=True)
class SweepRow:
    """The best simulators of one size. Rates are in nats per symbol, and entropies in bits.

    The circuit is that of the quantum simulator, and its counts are per step.
    """

    memory_dim: int
    quantum_kl_rate: Estimate
    classical_kl_rate: Estimate
    quantum_entropy: float
    classical_entropy: float
    qubits: int | None
    static_gates: int | None
    feed_forward_gates: int | None

    @property
    def advantage(self) -> float:
        """The classical KL rate over the quantum one. It is 1 if both are exact."""
        if self.quantum_kl_rate < EXACT:
            return 1.0 if self.classical_kl_rate < EXACT else math.inf
        return self.classical_kl_rate / self.quantum_kl_rate

    @property
    def helps(self) -> bool:
        """Whether the quantum simulator is the more accurate, by 1% and two standard errors."""
        quantum, classical = self.quantum_kl_rate, self.classical_kl_rate
        noise = math.hypot(quantum.standard_error, classical.standard_error)
        return self.advantage > 1.01 and classical - quantum > 2 * noise


def sweep(
    process: Model,
    memory_dims: int | Iterable[int],
    *,
    method: str = "predictive",
    circuits: bool = True,
    effort: str = "default",
    client: Client = None,
) -> list[SweepRow]:
    """One row for each size. Rows are kept on disk, so an interrupted sweep resumes.

    Args:
        process: Either kind of model.
        memory_dims: The sizes.
        method: For the quantum simulators. The classical rival is always the best that is found.
        circuits: Whether to compile each simulator, which takes the longest beyond 16 levels.
        effort: The compiler's.
        client: A Dask client, whose workers then share the sizes.
    """
    check_model(process, "process")
    choice("method", method, METHODS[QuantumModel])
    settings = method, circuits, effort
    keys = {
        size: ("sweep", VERSION, COMPILER_VERSION, process.fingerprint, size, settings)
        for size in sizes("memory_dims", memory_dims)
    }
    rows = {size: cache.fetch(key) for size, key in keys.items()}
    missing = [size for size, row in rows.items() if not _is_row(row)]
    with progress("Sweeping", len(missing)) as report:
        for size, row in as_finished(partial(_measured, process, *settings), missing, client):
            rows[size] = row
            cache.store(keys[size], row)
            report(1)
    return [
        SweepRow(size, Estimate(*quantum), Estimate(*classical), *rest)
        for size, (quantum, classical, *rest) in rows.items()
    ]


def _is_row(document: Any) -> bool:
    return isinstance(document, list) and len(document) == 7


def _measured(process: Model, method: str, circuits: bool, effort: str, size: int) -> list[Any]:
    """A row's fields after its size, as JSON."""
    exact = as_quantum(process)
    quantum = compress(exact, size, method=method)
    classical = (
        compress(process, size)
        if isinstance(process, HMM)
        else best_classical(process, size, generator(0))
    )
    rates = [
        Estimate(0) if model in (process, exact) else kl_rate(process, model)
        for model in (quantum, classical)
    ]
    cost: list[int | None] = [None] * 3
    if circuits:
        static, tree = (
            resources(quantum, form=f, effort=effort) for f in ("static", "feed_forward")
        )
        cost = [static.qubits, static.two_qubit_gates, tree.two_qubit_gates]
    return [
        *([rate, rate.standard_error] for rate in rates),
        *map(memory_entropy, (quantum, classical)),
        *cost,
    ]
