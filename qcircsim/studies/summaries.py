"""The measures that describe a process, and how well a simulator stands in for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from qcircsim.compression.methods import compress
from qcircsim.metrics import distances, entropies, fidelities
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.alphabet import Alphabet
from qcircsim.models.hmm import HMM
from qcircsim.models.minimization import minimize
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.errors import ConvergenceError, InputError

Value = TypeVar("Value")

# Products of two memory sizes beyond which a measure would hold up a summary for many seconds.
QUICK_FIDELITY = 2**11
QUICK_DIVERGENCE = 2**13


@dataclass(frozen=True)
class Unavailable:
    """Stands for a measure that has no value here."""

    reason: str


@dataclass(frozen=True)
class ProcessSummary:
    """Entropies are in bits. Only a minimal unifilar machine has a statistical complexity."""

    kind: str
    memory_dim: int
    alphabet: Alphabet
    statistical_complexity: float | None
    classical_memory_entropy: float | None
    quantum_memory_dim: int | Unavailable
    quantum_memory_entropy: float | Unavailable
    entropy_rate: Estimate
    excess_entropy: float | Unavailable


@dataclass(frozen=True)
class SimulatorSummary:
    """The memory's entropy is in bits, and the rates in nats per symbol."""

    kind: str
    memory_dim: int
    memory_entropy: float
    kl_rate: Estimate
    fidelity_steps: int
    fidelity: float | Unavailable
    divergence_rate: float | Unavailable


def simulator_of(process: Model, memory_dim: int | None, *, classical: bool = False) -> Model:
    """The process within ``memory_dim`` levels: quantized and compressed, or kept an HMM."""
    if classical and not isinstance(process, HMM):
        raise InputError("A classical simulator needs an HMM, but the model is quantum.")
    if memory_dim is None:
        return process
    if isinstance(process, HMM) and classical:
        return compress(minimize(process), memory_dim)
    return compress(as_quantum(process), memory_dim)


def summarize_process(process: Model) -> ProcessSummary:
    minimal = minimize(process) if isinstance(process, HMM) else process
    causal = isinstance(minimal, HMM) and minimal.is_unifilar
    return ProcessSummary(
        kind=_kind(process),
        memory_dim=process.memory_dim,
        alphabet=process.alphabet,
        statistical_complexity=entropies.memory_entropy(minimal) if causal else None,
        classical_memory_entropy=entropies.memory_entropy(process)
        if isinstance(process, HMM)
        else None,
        quantum_memory_dim=_attempt(lambda: as_quantum(process).memory_dim),
        quantum_memory_entropy=_attempt(lambda: entropies.memory_entropy(as_quantum(process))),
        entropy_rate=entropies.entropy_rate(minimal),
        excess_entropy=_attempt(lambda: entropies.excess_entropy(minimal)),
    )


def summarize_simulator(process: Model, simulator: Model, steps: int) -> SimulatorSummary:
    def coherent(
        measure: Callable[[QuantumModel, QuantumModel], float], limit: int
    ) -> float | Unavailable:
        if isinstance(simulator, HMM):
            return Unavailable("defined for quantum models only")
        source = as_quantum(process)
        if max(source.kraus_rank, simulator.kraus_rank) > 1:
            return Unavailable("undefined with several Kraus operators per symbol")
        if source.memory_dim * simulator.memory_dim > limit:
            return Unavailable("left out at this size, where it is slow")
        return _attempt(lambda: measure(source, simulator))

    exact = simulator is process or (
        isinstance(simulator, QuantumModel) and simulator == as_quantum(process)
    )
    return SimulatorSummary(
        kind=_kind(simulator),
        memory_dim=simulator.memory_dim,
        memory_entropy=entropies.memory_entropy(simulator),
        kl_rate=Estimate(0) if exact else distances.kl_rate(process, simulator),
        fidelity_steps=steps,
        fidelity=coherent(lambda a, b: fidelities.fidelity(a, b, steps), QUICK_FIDELITY),
        divergence_rate=coherent(fidelities.divergence_rate, QUICK_DIVERGENCE),
    )


def _kind(model: Model) -> str:
    if isinstance(model, HMM):
        return "unifilar HMM" if model.is_unifilar else "non-unifilar HMM"
    several = f", {model.kraus_rank} Kraus operators per symbol" * (model.kraus_rank > 1)
    return f"quantum model{several}"


def _attempt(measure: Callable[[], Value]) -> Value | Unavailable:
    try:
        return measure()
    except (InputError, ConvergenceError) as error:
        return Unavailable(str(error))
