"""Banchi's Fig. 1: the gaps between a clock's ticks, with all of its memory and with half."""

from pathlib import Path

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table
from experiments.harness import draw, sampled_waits
from qcircsim.linalg.matrices import psd_factor

# The entropies of the exact memory, of Algorithm 1's, and of the spectrum cut to half.
PAPER = {32: (1.23, 1.07, 1.13), 64: (1.26, 1.16, 1.19)}


def main(*, quick: bool, output: Path) -> None:
    periods, symbols = ((4, 6), 10**4) if quick else ((32, 64), 10**8)
    header = ["N", "Model", "Entropy", "Paper", "KL rate", "Error of the gaps"]
    table, axes = Table("Fig. 1", header), qs.plots.offscreen_axes(2)
    for period, ax in zip(periods, axes, strict=True):
        clock = qs.processes.renewal(period)
        exact, paper = qs.quantize(clock), PAPER.get(period, (None,) * 3)
        models = {
            "exact": exact,
            "Algorithm 1": qs.compress(exact, period // 2, method="spectral"),
            "predictive": qs.compress(exact, period // 2),
        }
        length = period * 5 // 4 + 1
        for (name, model), theirs in zip(models.items(), (*paper[:2], None), strict=True):
            start = model.starting_from(psd_factor(model.stationary).sum(axis=1))
            ax.plot(sampled_waits(start, symbols, length), ".-", linewidth=1, label=name)
            error = np.abs(
                qs.waiting_times(model, 2 * period) - qs.waiting_times(clock, 2 * period)
            )
            rate = 0.0 if model is exact else qs.kl_rate(clock, model)
            table.add(period, name, qs.memory_entropy(model), theirs, rate, error.sum() / 2)
        half = np.linalg.eigvalsh(exact.stationary)[period // 2 :]
        half /= half.sum()
        table.add(period, "spectrum cut to half", -half @ np.log2(half), paper[2], None, None)
        ax.set(
            title=f"N = {period}, compressed to {period // 2}",
            xlabel="0s between two 1s",
            ylabel="frequency",
        )
        ax.legend(loc="lower left")
    qs.plots.save_figure(axes, output / "figure1.png")


if __name__ == "__main__":
    draw(main, "figure1", __doc__)
