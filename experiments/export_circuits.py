"""Regenerate circuits/: the OpenQASM 3 examples and their resource table."""

from pathlib import Path

import qcircsim as qs
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum

FOLDER = Path(__file__).parents[1] / "circuits"
STEPS = 3
# The file's name: the catalogue process, the form, and the memory that it is compressed to.
EXAMPLES = {
    "perturbed_coin": ("perturbed_coin:0.2", "static", None),
    "perturbed_coin_feed_forward": ("perturbed_coin:0.2", "feed_forward", None),
    "golden_mean_unrolled": ("golden_mean", "unrolled", None),
    "even": ("even", "static", None),
    "nemo": ("nemo", "static", None),
    "simple_nonunifilar_source": ("simple_nonunifilar_source", "static", None),
    "renewal_8": ("renewal:8", "static", None),
    "renewal_8_feed_forward": ("renewal:8", "feed_forward", None),
    "renewal_16": ("renewal:16", "static", None),
    "renewal_32_memory_4": ("renewal:32", "static", 4),
    "random_3_symbols_feed_forward": ("random_quantum:3,3", "feed_forward", None),
}
HEADER = f"""# Example circuits

Each file prepares a model's stationary state and samples {STEPS} symbols into register `symbols`.
Counts are per step, on the worst executed path; "Preparation" is the two-qubit gates before the
first step. A compressed memory is that of Algorithm 1. `make circuits` regenerates this folder.

| File | Process | Memory | Form | Route | Qubits | Two-qubit gates | Depth | Preparation |
|---|---|---|---|---|---|---|---|---|
"""


def example_model(name: str) -> Model:
    process, _, memory = EXAMPLES[name]
    model = qs.processes.from_name(process)
    # Unlike a search, Algorithm 1 gives the same model on every machine.
    return qs.compress(as_quantum(model), memory, method="spectral") if memory else model


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    table = HEADER
    for name, (process, form, _) in EXAMPLES.items():
        step = qs.compile_step(example_model(name), form=form)
        circuit, cost = qs.build_circuit(step, STEPS), qs.resources(step)
        qs.export(circuit, FOLDER / f"{name}.qasm")
        cells = [f"[{name}]({name}.qasm)", f"`{process}`", step.model.memory_dim, form, cost.route]
        cells += [
            circuit.num_qubits,
            cost.two_qubit_gates,
            cost.depth,
            cost.mixed_preparation_gates,
        ]
        table += f"| {' | '.join(map(str, cells))} |\n"
    (FOLDER / "README.md").write_text(table)


if __name__ == "__main__":
    main()
