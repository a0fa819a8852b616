"""The public functions that have no peer, each on a small input and on a large one."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table, seconds
from qcircsim.support.arguments import Array


@dataclass(frozen=True)
class Inputs:
    """Seeded random models of ``size`` levels, a model of a quarter that size, and data."""

    hmm: qs.HMM
    quantum: qs.QuantumModel
    small: qs.QuantumModel
    data: Array
    file: Path

    @classmethod
    def of(cls, size: int, symbols: int, folder: Path) -> "Inputs":
        hmm = qs.processes.random_unifilar(size, seed=2718 + size)
        quantum = qs.processes.random_quantum(size, seed=2718 + size)
        small = qs.compress(quantum, max(2, size // 4), method="spectral")
        data = qs.sample(quantum, 1000, shots=symbols // 1000, seed=size)
        return cls(hmm, quantum, small, data, folder / f"{size}.json")


CALLS: dict[str, Callable[[Inputs], object]] = {
    "HMM": lambda x: qs.HMM(x.hmm.transitions),
    "QuantumModel, stationary_state": lambda x: qs.stationary_state(
        qs.QuantumModel(x.quantum.kraus)
    ),
    "minimize, statistical_complexity": lambda x: qs.statistical_complexity(x.hmm),
    "quantize, gram_matrix, memory_states": lambda x: qs.quantize(x.hmm),
    "normalize": lambda x: qs.normalize(x.quantum.kraus + 0.01),
    "best_phases": lambda x: qs.best_phases(x.hmm, restarts=1),
    "save, load": lambda x: (qs.save(x.quantum, x.file), qs.load(x.file)),
    "probabilities, 20 steps": lambda x: qs.probabilities(x.quantum, 20),
    "condition, predict": lambda x: qs.predict(x.quantum, x.data[0]),
    "log_likelihood": lambda x: qs.log_likelihood(x.quantum, x.data),
    "symbol_scores, bits_per_symbol": lambda x: qs.bits_per_symbol(x.quantum, x.data),
    "validate": lambda x: qs.validate(x.quantum, x.data),
    "observed_waiting_times": lambda x: qs.observed_waiting_times(x.data, 50),
    "waiting_times": lambda x: qs.waiting_times(x.quantum, 50),
    "memory_entropy": lambda x: qs.memory_entropy(x.quantum),
    "block_entropies, 20 steps": lambda x: qs.block_entropies(x.quantum, 20),
    "entropy_rate": lambda x: qs.entropy_rate(x.quantum),
    "excess_entropy": lambda x: qs.excess_entropy(x.hmm),
    "autocorrelation": lambda x: qs.autocorrelation(x.quantum, 100),
    "power_spectrum": lambda x: qs.power_spectrum(x.quantum, np.linspace(0, 0.5, 100)),
    "kl_rate": lambda x: qs.kl_rate(x.quantum, x.small),
    "total_variation, bhattacharyya, 100 steps": lambda x: qs.total_variation(x.hmm, x.small, 100),
    "predictive_bhattacharyya": lambda x: qs.predictive_bhattacharyya(x.hmm, x.small, 10),
    "cosine_similarity, 20 steps": lambda x: qs.cosine_similarity(x.hmm, x.small, 20),
    "cosine_rate": lambda x: qs.cosine_rate(x.hmm, x.small),
    "fidelity, stationary_fidelity, 20 steps": lambda x: qs.fidelity(x.quantum, x.small, 20),
    "divergence_rate": lambda x: qs.divergence_rate(x.quantum, x.small),
    "best_start": lambda x: qs.best_start(x.quantum, x.small),
    "compress to 2, variational": lambda x: qs.compress(x.quantum, 2, method="variational"),
    "compress to 2, predictive": lambda x: qs.compress(x.quantum, 2),
    "fit_classical at 2": lambda x: qs.fit_classical(x.data, 2, seed=0),
    "fit_quantum at 2": lambda x: qs.fit_quantum(x.data, 2, seed=0),
    "compile_step, low effort": lambda x: qs.compile_step(x.quantum, effort="low"),
    "resources": lambda x: qs.resources(x.quantum, effort="low"),
    "build_circuit, 20 steps": lambda x: qs.build_circuit(x.quantum, 20, effort="low"),
    "export, 2 steps": lambda x: qs.export(
        qs.build_circuit(x.quantum, 2, effort="low"), x.file.with_suffix(".qasm")
    ),
    "read_step": lambda x: qs.read_step(qs.compile_step(x.small, effort="low").circuit),
    "circuit_probabilities, 8 steps": lambda x: qs.circuit_probabilities(
        qs.build_circuit(x.small, 8, effort="low")
    ),
    "approximate, 3 gates": lambda x: qs.approximate(x.small, 3),
}


def main(*, quick: bool) -> None:
    shapes = [(3, 1000)] if quick else [(4, 10**5), (4, 10**6), (64, 10**6)]
    header = [f"D = {size}, {symbols:,} symbols" for size, symbols in shapes]
    table = Table("Milliseconds for one call", ["Function", *header])
    with tempfile.TemporaryDirectory() as folder:
        warm_up = Inputs.of(5, 1000, Path(folder))
        inputs = [Inputs.of(*shape, Path(folder)) for shape in shapes]
        for name, call in CALLS.items():
            if not quick:
                call(warm_up)
            table.add(name, *(f"{1e3 * seconds(partial(call, each)):,.1f}" for each in inputs))
