"""Accuracy, entropy and cost against the memory's size."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qcircsim.compression.predictive import EXACT
from qcircsim.plots.figures import new_axes
from qcircsim.studies.sweeps import SweepRow


def plot_sweep(rows: Sequence[SweepRow], *, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """Three panels of a `sweep`: the KL rate, the memory's entropy and the two-qubit gates."""
    accuracy, entropy, cost = axes = new_axes(3) if axes is None else axes
    sizes = np.array([row.memory_dim for row in rows])
    for kind, color in (("quantum", "C0"), ("classical", "C1")):
        rates = [getattr(row, f"{kind}_kl_rate") for row in rows]
        exact = np.array(rates) < EXACT
        errors = [rate.standard_error for rate in rates]
        accuracy.errorbar(
            sizes, np.where(exact, np.nan, rates), errors, fmt=f"{color}o-", ms=4, label=kind
        )
        if exact.any():
            edge = accuracy.get_xaxis_transform()
            height = np.full(exact.sum(), 0.03 if kind == "quantum" else 0.07)
            accuracy.plot(sizes[exact], height, f"{color}v", transform=edge, label=f"{kind}, exact")
        entropy.plot(
            sizes, [getattr(r, f"{kind}_entropy") for r in rows], f"{color}o-", ms=4, label=kind
        )
    for form, color in (("static", "C0"), ("feed_forward", "C2")):
        gates = np.array([getattr(row, f"{form}_gates") for row in rows], float)
        cost.plot(sizes, gates, f"{color}o-", ms=4, label=form.replace("_", "-"))
    if any(EXACT <= row.classical_kl_rate < np.inf for row in rows):
        accuracy.set_yscale("log")
    accuracy.set(title="KL rate from the process", ylabel="nats per symbol")
    entropy.set(title="Memory entropy", ylabel="bits", ylim=(0, None))
    cost.set(title="Two-qubit gates per step", ylim=(0, None))
    for ax in axes:
        ax.set_xlabel("memory levels")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.legend(fontsize=8)
    return axes
