"""The commands that trade accuracy for memory."""

import csv
import io
import math
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

import qcircsim as qs
from qcircsim.cli import options, output
from qcircsim.support.errors import InputError

if TYPE_CHECKING:
    from qcircsim.studies.sweeps import SweepRow

Method = Annotated[
    str, Option(metavar="NAME", help="predictive, variational, spectral or, for an HMM, entropy.")
]
FIDELITY_STEPS = 20
USUAL_SIZES = (2, 4, 8, 16)
HEADER = ("memory", "quantum KL", "classical KL", "ratio", "quantum bits", "classical bits")
CIRCUIT_HEADER = ("qubits", "static", "feed-forward")
LEGEND = (
    "KL is the rate from the process, in nats per symbol, and bits are the memory's entropy. Any "
    "further columns are the quantum simulator's qubits and two-qubit gates per step."
)


def compress(
    model: options.ModelName,
    memory: options.Memory = None,
    max_kl_rate: Annotated[
        float | None,
        Option(metavar="X", help="In place of --memory: the smallest within X nats per symbol."),
    ] = None,
    method: Method = "predictive",
    classical: options.Classical = False,
    phases: Annotated[
        str | None,
        Option(metavar="NAME", help="First find phases that lower the entropy or dimension."),
    ] = None,
    path: options.ModelFile = None,
    json: options.Json = False,
) -> None:
    """Find the most accurate simulator of a size, or the smallest of an accuracy."""
    from qcircsim.models.quantization import as_quantum
    from qcircsim.studies.summaries import summarize_simulator

    if (memory is None) == (max_kl_rate is None) and (memory or not phases):
        raise InputError("One of --memory and --max-kl-rate must be given.")
    options.check_outputs([model], path)
    process, _ = options.load_models(model, None, classical)
    if phases is None:
        simulator = process if classical else as_quantum(process)
    elif isinstance(process, qs.HMM) and not classical:
        minimal = qs.minimize(process)
        simulator = qs.quantize(minimal, phases=qs.best_phases(minimal, objective=phases))
    else:
        raise InputError("--phases turns an HMM into a quantum model, and does nothing else.")
    if memory or max_kl_rate is not None:
        simulator = qs.compress(simulator, memory, method=method, max_kl_rate=max_kl_rate)
    if path:
        qs.save(simulator, path)
    summary = summarize_simulator(process, simulator, FIDELITY_STEPS)
    if json:
        output.print_json(method=method, simulator=summary)
    else:
        output.print_section(f"Simulator of {model}", output.simulator_rows(summary))
    print(f"Saved it to {path}." if path else "--output saves the model.", file=sys.stderr)


def sweep(
    context: Context,
    model: options.ModelName,
    memory: Annotated[
        str | None, Option(metavar="SIZES", help="Such as 2..32. By default 2,4,8,16.")
    ] = None,
    backend: Annotated[
        str | None, Option(metavar="NAME", help="Predict each size's error on this device.")
    ] = None,
    method: Method = "predictive",
    circuits: Annotated[bool, Option(help="Compile each simulator, to count its gates.")] = True,
    effort: options.Effort = "default",
    path: Annotated[
        Path | None, Option("--output", metavar="FILE", help="Write the table as CSV.")
    ] = None,
    plot: options.Plot = None,
    report: options.ReportFile = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Compare quantum and classical simulators of each memory size."""
    from qcircsim.models.quantization import as_quantum

    options.check_outputs([model], path, report, plot=plot)
    process = options.load_process(model)
    if backend is not None:
        from qcircsim.cli.device_sweep import sweep_on_device

        if path or scheduler or not circuits or (method, effort) != ("predictive", "default"):
            raise InputError("--backend takes only --memory, --plot, --report and --json with it.")
        sweep_on_device(
            context,
            process,
            options.sizes(memory) if memory else None,
            backend,
            plot=plot,
            report=report,
            json=json,
        )
        return
    usual = [min(size, process.memory_dim) for size in USUAL_SIZES]
    sizes = usual if memory is None else options.sizes(memory)
    with options.cluster(scheduler) as client:
        rows = qs.sweep(
            process, sizes, method=method, circuits=circuits, effort=effort, client=client
        )
    records = [output.plain({**vars(row), "advantage": row.advantage}) for row in rows]
    if path:
        _write_csv(records, path)
    header, verdict = HEADER + CIRCUIT_HEADER * circuits, _conclusion(rows)
    blocks: list[output.Block] = [
        output.Table(header, [_cells(row)[: len(header)] for row in rows]),
        LEGEND,
    ]
    output.print_json(rows=records) if json else output.show([*blocks, verdict])
    if plot:
        qs.plots.save_figure(qs.plots.plot_sweep(rows, axes=qs.plots.offscreen_axes(3)), plot)
    if report:
        from qcircsim.cli.reports import Report

        page = Report(context, model, verdict, blocks)
        page.plot("By memory size", 3, partial(qs.plots.plot_sweep, rows))
        page.model("The process", process)
        if circuits:
            size = max(rows, key=lambda row: row.advantage).memory_dim
            simulator = qs.compress(as_quantum(process), size, method=method)
            page.circuit(
                f"One step at {size} levels", qs.compile_step(simulator, effort=effort).circuit
            )
        page.save(report)


def _cells(row: "SweepRow") -> list[object]:
    return [
        row.memory_dim,
        *(output.measure(rate) for rate in (row.quantum_kl_rate, row.classical_kl_rate)),
        f"{row.advantage:.3g}",
        *(f"{bits:.4f}" for bits in (row.quantum_entropy, row.classical_entropy)),
        *(row.qubits, row.static_gates, row.feed_forward_gates),
    ]


def _conclusion(rows: "list[SweepRow]") -> str:
    best = max((row for row in rows if row.helps), key=lambda row: row.advantage, default=None)
    if best is None:
        return "At these sizes, a quantum memory is no more accurate than a classical one."
    gain = f"has a KL rate {best.advantage:.3g} times lower than the best HMM that was found"
    if math.isinf(best.advantage):
        gain = "is exact, and no HMM that was found is"
    count = f"{sum(row.helps for row in rows)} of these {len(rows)} sizes"
    return f"A quantum memory helps at {count}. At {best.memory_dim} levels it {gain}."


def _write_csv(records: list[dict[str, Any]], path: Path) -> None:
    from qcircsim.io.files import atomic_write

    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())
