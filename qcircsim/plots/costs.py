"""A circuit's cost against the memory's size."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from qcircsim.plots.figures import new_axes
from qcircsim.studies.costs import Cost


def plot_costs(table: Sequence[Cost], *, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """Three panels of a `cost_table`: two-qubit gates, depth, and qubits with their readout."""
    gates, depth, qubits = axes = new_axes(3) if axes is None else axes
    forms = list(dict.fromkeys(row.resources.form for row in table))

    def draw(
        ax: Axes, form: str, value: Callable[[Cost], int | None], style: str, label: str
    ) -> None:
        rows = [row for row in table if row.resources.form == form and value(row) is not None]
        if rows:
            points = sorted((row.memory_dim, value(row)) for row in rows)
            ax.plot(*zip(*points, strict=True), style, markersize=4, label=label)

    for index, form in enumerate(forms):
        color, name = f"C{index}", form.replace("_", "-")
        draw(gates, form, lambda row: row.resources.two_qubit_gates, f"{color}o-", name)
        draw(depth, form, lambda row: row.resources.depth, f"{color}o-", name)
        draw(qubits, form, lambda row: row.resources.qubits, f"{color}o-", f"qubits, {name}")
        draw(
            qubits,
            form,
            lambda row: row.resources.measurements,
            f"{color}+--",
            f"measurements, {name}",
        )
        draw(qubits, form, lambda row: row.resources.resets, f"{color}x:", f"resets, {name}")
    draw(gates, forms[0], lambda row: row.qiskit_gates, "C3s-", "stock Qiskit")
    draw(gates, forms[0], lambda row: row.resources.generic_bound, "k_--", "generic static bound")
    draw(gates, forms[0], lambda row: row.resources.preparation_gates, "C7^:", "preparation, once")

    for ax, title in zip(axes, ("Two-qubit gates", "Depth", "Qubits and readout"), strict=True):
        ax.set_xscale("log", base=2)
        ax.xaxis.set_major_formatter(ScalarFormatter())
        ax.set(title=f"{title} per step", xlabel="memory levels")
        ax.legend(fontsize=8)
    for ax in (gates, depth):
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        ax.set_ylim(top=1.5 * ax.get_ylim()[1])
        ax.yaxis.set_major_formatter(ScalarFormatter())
    for ax in axes:
        ax.set_ylim(bottom=0)
    qubits.yaxis.set_major_locator(MaxNLocator(integer=True))
    return axes
