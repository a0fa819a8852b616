"""A device's predicted error against the memory's size."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import ScalarFormatter

from qcircsim.plots.figures import new_axes
from qcircsim.studies.device_sweep import Candidate, DeviceSweep


def plot_device_sweep(sweep: DeviceSweep, *, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """Two panels of a `device_sweep`: each circuit's error, and its two sources before tuning."""
    totals, sources = axes = new_axes(2) if axes is None else axes

    def draw(ax: Axes, rows: Sequence[Candidate], value: str, style: str, label: str) -> None:
        if points := {row.memory_dim: getattr(row, value) for row in rows}:
            ax.plot(list(points), list(points.values()), style, markersize=4, label=label)

    exact = [row for row in sweep.candidates if not row.tuned]
    draw(sources, exact, "compression", "ks-", "compression")
    for index, form in enumerate(dict.fromkeys(row.form for row in exact)):
        rows, name = [row for row in sweep.candidates if row.form == form], form.replace("_", "-")
        plain, tuned = ([row for row in rows if row.tuned == flag] for flag in (False, True))
        draw(totals, plain, "total", f"C{index}o--", name)
        draw(totals, tuned, "total", f"C{index}o-", f"{name}, tuned")
        draw(sources, plain, "noise", f"C{index}o--", f"noise, {name}")
    best = sweep.recommended
    totals.plot(best.memory_dim, best.total, "k*", markersize=13, label="recommended")

    totals.set_title(f"Predicted error on {sweep.backend}", parse_math=False)
    sources.set_title("Its sources, before tuning")
    top = 1.05 * max(ax.get_ylim()[1] for ax in axes)
    for ax in axes:
        ax.set_xscale("log", base=2)
        ax.set_xticks(sorted({row.memory_dim for row in exact}))
        ax.xaxis.set_major_formatter(ScalarFormatter())
        ax.set(xlabel="memory levels", ylabel=f"total variation over {sweep.steps} symbols")
        ax.set_ylim(0, top)
        ax.legend(fontsize=8)
    return axes
