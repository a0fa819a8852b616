"""Two-qubit gates per step, beside Qiskit's best and qclib's."""

import warnings
from importlib.util import find_spec

import numpy as np
from qiskit.transpiler import CouplingMap

import qcircsim as qs
from experiments.benchmarks.harness import Table, seconds
from qcircsim.models.model import Model
from qcircsim.studies.costs import cx_count, qiskit_gates, step_isometry

SEED = 31415
SIZES = [(2, 2), (4, 2), (8, 2), (16, 2), (32, 2), (4, 4), (8, 4), (3, 3), (5, 2), (128, 2)]
COLUMNS = ["Static", "Seconds", "Feed-forward", "Seconds", "Qiskit", "qclib"]


def qclib_gates(model: Model) -> int | None:
    """The best of qclib's isometry schemes, if it is installed."""
    if find_spec("qclib") is None:
        return None
    from qclib.isometry import decompose

    counts = []
    for scheme in ("csd", "ccd"):
        try:
            with warnings.catch_warnings(action="ignore"):
                counts.append(cx_count(decompose(step_isometry(model), scheme=scheme)))
        except Exception:  # It fails in several ways on degenerate matrices.
            continue
    return min(counts, default=None)


def measured(model: Model, *, peers: bool = True) -> list[object]:
    cells: list[object] = []
    for form in ("static", "feed_forward"):
        elapsed = seconds(lambda form=form: qs.compile_step(model, form=form))
        cells += [qs.resources(model, form=form).two_qubit_gates, f"{elapsed:.1f}"]
    return [*cells, *([qiskit_gates(model), qclib_gates(model)] if peers else [None, None])]


def main(*, quick: bool) -> None:
    qs.compile_step(qs.processes.random_quantum(3, seed=0))  # Load the compiled loops.
    table = Table("Random complex models", ["D, d", *COLUMNS, "Static bound", "Static, on a line"])
    for size, symbols in SIZES[:2] if quick else SIZES:
        model = qs.processes.random_quantum(size, symbols, seed=SEED)
        cells = measured(model, peers=size <= 32)
        line = (
            qs.resources(model, backend=CouplingMap.from_line(8)).two_qubit_gates
            if size <= 16
            else None
        )
        table.add(f"{size}, {symbols}", *cells, qs.resources(model).generic_bound, line)

    table = Table("Models with structure", ["Model", *COLUMNS, "Qubits"])
    rng, clock = np.random.default_rng(SEED), qs.quantize(qs.processes.renewal(32))
    models = {
        f"renewal({n})": qs.processes.renewal(n) for n in ([8] if quick else [8, 16, 32, 100, 1024])
    }
    for size in [] if quick else [16, 32]:
        models[f"renewal, random law on {size}"] = qs.processes.renewal(
            rng.dirichlet(np.ones(size))
        )
    for size in [] if quick else [4, 8, 16]:
        models[f"renewal(32) at D = {size}"] = qs.compress(clock, size, method="spectral")
    models["first-order chain, 4 symbols"] = qs.processes.markov_chain(rng.dirichlet(np.ones(4), 4))
    models["non-unifilar HMM, 4 states"] = qs.processes.random_hmm(4, seed=SEED)
    for name, model in models.items():
        table.add(name, *measured(model, peers=model.memory_dim <= 32), qs.resources(model).qubits)
