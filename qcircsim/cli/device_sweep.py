"""The ``sweep`` command on a device."""

import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context

import qcircsim as qs
from qcircsim.cli import output
from qcircsim.support.text import printable

if TYPE_CHECKING:
    from qcircsim.models.model import Model

HEADER = ("memory", "form", "qubits", "2q gates", "us", "compression", "noise", "total")
LEGEND = (
    "Gates and microseconds are per step. The errors are total variations over {steps} symbols: "
    '"compression" is from the process to the circuit without noise, "noise" from there to the '
    'noisy circuit, and "total" from the process to the noisy circuit. Tuning makes the first two '
    "cancel."
)


def sweep_on_device(
    context: Context,
    process: "Model",
    sizes: list[int] | None,
    backend: str,
    *,
    plot: Path | None,
    report: Path | None,
    json: bool,
) -> None:
    """Print the predicted error of each size and form, and the best of them."""
    sweep, name = qs.device_sweep(process, backend, sizes), context.params["model"]
    best = sweep.recommended
    arguments = ["--backend", backend, "--memory", str(best.memory_dim), "--form", best.form]
    arguments += ["--tune"] * best.tuned
    rows = [
        [
            row.memory_dim,
            row.form + ", tuned" * row.tuned,
            row.qubits,
            row.two_qubit_gates,
            row.seconds and f"{row.seconds * 1e6:4.1f}",
            *(f"{error:.4f}" for error in (row.compression, row.noise, row.total)),
        ]
        for row in sweep.candidates
    ]
    blocks: list[output.Block] = [output.Table(HEADER, rows), LEGEND.format(steps=sweep.steps)]
    blocks += [f"Left out {reason}" for reason in sweep.skipped]
    if json:
        output.print_json(
            backend=sweep.backend,
            steps=sweep.steps,
            candidates=sweep.candidates,
            skipped=sweep.skipped,
            recommended=best,
            run_options=shlex.join(arguments),
        )
    else:
        output.show([*blocks, f"{sweep}."])
        print(printable(f"To use it: qcircsim run {shlex.join([name, *arguments])}"))
    draw = partial(qs.plots.plot_device_sweep, sweep)
    if plot:
        qs.plots.save_figure(draw(axes=qs.plots.offscreen_axes(2)), plot)
    if report:
        from qcircsim.cli.reports import Report

        page = Report(context, name, f"{sweep}.", blocks)
        page.plot("By memory size", 2, draw)
        page.model("The process", process)
        page.circuit("The recommended step, before it is placed or tuned", best.step.step.circuit)
        page.save(report)
