"""The commands that compile a circuit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import qcircsim as qs
from qcircsim.cli import options, output
from qcircsim.cli.model_commands import SequenceFile, conclude
from qcircsim.support.text import printable

if TYPE_CHECKING:
    from qcircsim.models.model import Model
    from qcircsim.synthesis.step import CompiledStep

FIDELITY_STEPS = 100
COST_COLUMNS = {
    "form": "form",
    "route": "route",
    "qubits": "qubits",
    "2q gates": "two_qubit_gates",
    "depth": "depth",
    "measure": "measurements",
    "reset": "resets",
    "prepare": "preparation_gates",
    "mixed": "mixed_preparation_gates",
    "bound": "generic_bound",
}
COST_LEGEND = """
Counts are per step, on the worst executed path. "prepare" is the two-qubit gates of a pure initial
state, as run uses, and "mixed" those of the whole initial state, as export uses. "bound" is the
fewest for a static step of a generic model of that size."""


def run(
    model: options.ModelName,
    memory: options.Memory = None,
    classical: options.Classical = False,
    steps: options.Steps = 20,
    shots: options.Shots = 1024,
    seed: options.Seed = None,
    form: options.Form = "static",
    effort: options.Effort = "default",
    gates: options.Gates = None,
    tolerance: options.Tolerance = None,
    plot: options.Plot = None,
    path: SequenceFile = None,
    json: options.Json = False,
) -> None:
    """Compile a process, run it on Aer, and check the shots."""
    from qcircsim.execution.running import check_request
    from qcircsim.io.sequence_files import check_sequence_path, save_sequences
    from qcircsim.models.quantization import as_quantum
    from qcircsim.studies.summaries import summarize_process, summarize_simulator

    options.check_outputs([model], output=path, plot=plot)
    check_request(steps, shots)
    process, simulator = options.load_models(model, memory, classical)
    if path:
        check_sequence_path(path, simulator.alphabet)
    step = _compiled(simulator, options.form_name(form), None, effort, gates)
    if gates is not None:
        simulator = step.model
    seed = options.chosen_seed(seed)
    result = qs.run(step, steps, shots=shots, seed=seed)
    if path:
        save_sequences(result.sequences, simulator.alphabet, path)
    validation = qs.validate(simulator, result.sequences, tolerance=tolerance)
    described = summarize_process(process)
    shown = simulator if classical else as_quantum(simulator)
    compared = summarize_simulator(process, shown, min(steps, FIDELITY_STEPS))
    cost = None if step.form == "unitary" else qs.resources(step)
    if json:
        ran = {
            "form": result.form,
            "backend": result.backend,
            "steps": steps,
            "shots": shots,
            "seed": seed,
        }
        output.print_json(
            process=described, simulator=compared, resources=cost, run=ran, validation=validation
        )
    else:
        output.print_section(f"Process {model}", output.process_rows(described))
        output.print_section("Simulator", output.simulator_rows(compared))
        if cost:
            output.print_section("Circuit, per step", output.resource_rows(cost))
        title = f"{result}, seed {seed}, against the simulator"
        output.print_section(title, output.validation_rows(validation))
    conclude(simulator, result.sequences, validation, plot)


def resources(
    model: options.ModelName,
    memory: Annotated[
        str | None, Option(metavar="D,D,...", help="Memory sizes, such as 2,4,8,16.")
    ] = None,
    classical: options.Classical = False,
    form: Annotated[
        str, Option(metavar="NAME,...", help="The forms to count.")
    ] = "static,feed_forward",
    effort: options.Effort = "default",
    coupling: options.Coupling = None,
    qiskit: Annotated[bool, Option("--qiskit", help="Add stock Qiskit's best count.")] = False,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Count the qubits and gates of one step, by memory size."""
    options.check_outputs([model], plot=plot)
    table = qs.cost_table(
        options.load_process(model),
        options.numbers(memory, "--memory", int) or [None],
        forms=options.form_name(form).split(","),
        backend=options.couplings(coupling),
        effort=effort,
        classical=classical,
        qiskit=qiskit,
    )
    if json:
        output.print_json(
            resources=[
                {
                    "memory_dim": row.memory_dim,
                    **vars(row.resources),
                    "qiskit_gates": row.qiskit_gates,
                }
                for row in table
            ]
        )
    else:
        output.print_table(
            ["memory", *COST_COLUMNS, *["Qiskit"] * qiskit],
            [
                [
                    row.memory_dim,
                    *(getattr(row.resources, name) for name in COST_COLUMNS.values()),
                    *[row.qiskit_gates] * qiskit,
                ]
                for row in table
            ],
        )
        print(COST_LEGEND)
    if plot:
        qs.plots.save_figure(qs.plots.plot_costs(table, axes=qs.plots.offscreen_axes(3)), plot)


def export(
    model: options.ModelName,
    path: Annotated[
        Path | None,
        Option(
            "--output",
            metavar="FILE",
            help="A .qasm or .qpy file. The default is OpenQASM 3 on stdout.",
        ),
    ] = None,
    memory: options.Memory = None,
    classical: options.Classical = False,
    steps: options.Steps = 20,
    form: options.Form = "static",
    effort: options.Effort = "default",
    gates: options.Gates = None,
    coupling: options.Coupling = None,
    json: options.Json = False,
) -> None:
    """Write a process's circuit as OpenQASM 3 or QPY."""
    from qcircsim.circuit.build import checked_steps
    from qcircsim.circuit.export import check_suffix, to_qasm

    options.check_outputs([model], output=path)
    if path:
        check_suffix(path)
    checked_steps(steps)
    _, simulator = options.load_models(model, memory, classical)
    form, couplings = options.form_name(form), options.couplings(coupling)
    step = _compiled(simulator, form, None if form == "unrolled" else couplings, effort, gates)
    circuit = qs.build_circuit(step, steps, backend=couplings)
    facts = {
        "form": form,
        "steps": steps,
        "qubits": circuit.num_qubits,
        "alphabet": step.model.alphabet,
    }
    if path:
        qs.export(circuit, path)
    if json:
        output.print_json(
            **facts, **({"output": str(path)} if path else {"qasm": to_qasm(circuit)})
        )
    elif path:
        print(printable(f"Wrote {steps:,} steps on {circuit.num_qubits} qubits to {path}."))
    else:
        print(to_qasm(circuit), end="")


def _compiled(
    model: "Model",
    form: str,
    couplings: list[tuple[int, ...]] | None,
    effort: str,
    gates: int | None,
) -> "CompiledStep":
    if gates is None:
        return qs.compile_step(model, form=form, backend=couplings, effort=effort)
    return qs.approximate(model, gates, form=form, backend=couplings, effort=effort).step
