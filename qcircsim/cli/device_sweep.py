"""The ``sweep`` command on a device."""

from pathlib import Path
from typing import TYPE_CHECKING

import qcircsim as qs
from qcircsim.cli import output
from qcircsim.support.text import printable

if TYPE_CHECKING:
    from qcircsim.models.model import Model

HEADER = ("memory", "form", "qubits", "2q gates", "us", "compression", "noise", "total")
LEGEND = """
Gates and microseconds are per step. The errors are total variations over {steps} symbols:
"compression" is from the process to the circuit without noise, "noise" from there to the noisy
circuit, and "total" from the process to the noisy circuit. Tuning makes the first two cancel.
"""


def sweep_on_device(
    process: "Model", sizes: list[int] | None, backend: str, *, plot: Path | None, json: bool
) -> None:
    """Print the predicted error of each size and form, and the best of them."""
    sweep = qs.device_sweep(process, backend, sizes)
    best = sweep.recommended
    arguments = f"--backend {backend} --memory {best.memory_dim} --form {best.form}"
    arguments += " --tune" * best.tuned
    if json:
        output.print_json(
            backend=sweep.backend,
            steps=sweep.steps,
            candidates=sweep.candidates,
            skipped=sweep.skipped,
            recommended=best,
            run_options=arguments,
        )
    else:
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
        output.print_table(HEADER, rows)
        print(LEGEND.format(steps=sweep.steps))
        for reason in sweep.skipped:
            print(printable(f"Left out {reason}"))
        print(printable(f"{sweep}."))
        print(printable(f"To use it: qcircsim run MODEL {arguments}"))
    if plot:
        axes = qs.plots.plot_device_sweep(sweep, axes=qs.plots.offscreen_axes(2))
        qs.plots.save_figure(axes, plot)
