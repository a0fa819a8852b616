"""The commands that compile a circuit."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Option

import qcircsim as qs
from qcircsim.cli import job_commands, options, output
from qcircsim.cli.compiling import Backend, Tune, chosen_device, compiled
from qcircsim.cli.model_commands import SequenceFile, conclude
from qcircsim.cli.run_report import RunReport
from qcircsim.support.errors import InputError
from qcircsim.support.text import printable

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
fewest for a static step of a generic model of that size.
On a device, both are for the whole initial state."""


def run(
    context: Context,
    model: options.ModelName,
    memory: options.Memory = None,
    classical: options.Classical = False,
    steps: options.Steps = 20,
    shots: options.Shots = 1024,
    seed: options.Seed = None,
    form: options.Form = "static",
    effort: options.Effort = "default",
    gates: options.Gates = None,
    backend: Backend = "aer",
    tune: Tune = False,
    batch_size: Annotated[
        int | None, Option(min=1, metavar="N", help="The most shots in one job.")
    ] = None,
    yes: job_commands.Yes = False,
    no_wait: job_commands.NoWait = False,
    tolerance: options.Tolerance = None,
    plot: options.Plot = None,
    path: SequenceFile = None,
    result_path: job_commands.ResultFile = None,
    report: options.ReportFile = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Compile a process, run it on Aer or a device, and check the shots."""
    from qcircsim.execution.plans import check_request
    from qcircsim.io.writing import check_sequence_path

    options.check_outputs([model], path, result_path, report, plot=plot)
    if scheduler and backend != "aer":
        raise InputError("--scheduler must go with ideal Aer, since a device runs its own jobs.")
    if no_wait and (backend == "aer" or path or result_path or plot or report):
        raise InputError("--no-wait must go with a device, and files with 'qcircsim jobs collect'.")
    check_request(steps, shots)
    process, simulator = options.load_models(model, memory, classical)
    if path:
        check_sequence_path(path, simulator.alphabet)
    device = chosen_device(backend)
    step = compiled(simulator, form, None, effort, gates, device, process if tune else None)
    if gates is not None or tune:
        simulator = step.model
    seed = options.chosen_seed(seed)
    if isinstance(step, qs.CompiledStep):
        with options.cluster(scheduler) as client:
            result = qs.run(
                step, steps, shots=shots, seed=seed, batch_size=batch_size, client=client
            )
    else:
        plan = qs.plan_run(step, steps, shots=shots, seed=seed, batch_size=batch_size)
        with job_commands.unfinished_jobs():
            submission = job_commands.send(plan, yes=yes)
            if no_wait:
                job_commands.print_id(submission, json=json)
                return
            result = submission.collect()
    job_commands.save_result(result, path, result_path)
    validation = qs.validate(simulator, result.sequences, tolerance=tolerance)
    summary = RunReport.of(process, simulator, step, result, validation, classical=classical)
    if json:
        summary.print_json()
    else:
        output.show(summary.sections(model))
    if report:
        from qcircsim.cli.reports import Report

        page = Report(context, model, f"Validation {validation.verdict}.", summary.sections(model))
        page.plot(
            "The shots",
            3,
            partial(qs.plots.plot_validation, simulator, result.sequences, validation),
        )
        page.model("The process", process)
        logical = step if isinstance(step, qs.CompiledStep) else step.step
        page.circuit(
            "One step, before it is placed or tuned" if device else "One step", logical.circuit
        )
        page.save(report, seed=seed)
    conclude(simulator, result.sequences, validation, plot)


def resources(
    model: options.ModelName,
    memory: Annotated[
        str | None, Option(metavar="SIZES", help="Memory sizes, such as 2,4,8,16.")
    ] = None,
    classical: options.Classical = False,
    form: Annotated[
        str, Option(metavar="NAME,...", help="The forms to count.")
    ] = "static,feed_forward",
    effort: options.Effort = "default",
    coupling: options.Coupling = None,
    backend: Backend = "aer",
    qiskit: Annotated[bool, Option("--qiskit", help="Add stock Qiskit's best count.")] = False,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Count the qubits and gates of one step, by memory size."""
    options.check_outputs([model], plot=plot)
    device = chosen_device(backend, coupling)
    table = qs.cost_table(
        options.load_process(model),
        options.sizes(memory) if memory else [None],
        forms=options.form_name(form).split(","),
        backend=device or options.couplings(coupling),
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
    backend: Backend = "aer",
    tune: Tune = False,
    json: options.Json = False,
) -> None:
    """Write a process's circuit as OpenQASM 3 or QPY."""
    from qcircsim.circuit.build import checked_steps
    from qcircsim.circuit.export import check_suffix, to_qasm

    options.check_outputs([model], path)
    if path:
        check_suffix(path)
    checked_steps(steps)
    # OpenQASM cannot declare a device's own kinds of measurement.
    is_qpy = path is not None and path.suffix.lower() == ".qpy"
    device = chosen_device(backend, coupling, fast_readout=None if is_qpy else False)
    process, simulator = options.load_models(model, memory, classical)
    couplings = options.couplings(coupling)
    step = compiled(simulator, form, couplings, effort, gates, device, process if tune else None)
    circuit = qs.build_circuit(step, steps, backend=couplings)
    facts = {
        "form": step.form,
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
