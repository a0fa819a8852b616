"""Banchi's Fig. 3: quantum against classical compression of a clock."""

from pathlib import Path

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table
from experiments.harness import draw

FUTURE = 10


def main(*, quick: bool, output: Path) -> None:
    period, pasts = (4, 20) if quick else (32, 1000)
    clock = qs.processes.renewal(period)
    every, some = range(2, period), [size for size in (2, 3, 4, 6, 8, 12, 16, 24) if size < period]
    curves = {
        "quantum, Algorithm 1": (qs.quantize(clock), "spectral", every, "C0.-"),
        "quantum, predictive": (qs.quantize(clock), "predictive", some, "C0x--"),
        "classical, Algorithm 3": (clock, "entropy", every, "C1.-"),
        "classical, predictive": (clock, "predictive", some, "C1x--"),
    }
    by_size, rate_by_size, by_entropy = axes = qs.plots.offscreen_axes(3)
    table = Table("Fig. 3", ["Method", "M", "-ln B", "Cosine decay rate", "Entropy"])
    for name, (source, method, sizes, style) in curves.items():
        rows = []
        for size in sizes:
            model = qs.compress(source, size, method=method)
            overlap = qs.predictive_bhattacharyya(clock, model, FUTURE, pasts=pasts)
            rows.append((-np.log(overlap), qs.cosine_rate(clock, model), qs.memory_entropy(model)))
            if size in (2, 8, 16):
                table.add(name, size, *rows[-1])
        discrepancies, rates, entropies = np.transpose(rows)
        by_size.semilogy(sizes, discrepancies, style, label=name)
        rate_by_size.semilogy(sizes, rates, style)
        by_entropy.semilogy(entropies, rates, style)
    by_size.set(xlabel="memory levels", ylabel=f"-ln B of the next {FUTURE} symbols")
    rate_by_size.set(xlabel="memory levels", ylabel="decay rate of the cosine similarity")
    by_entropy.set(xlabel="memory entropy, bits", ylabel="decay rate of the cosine similarity")
    by_size.legend(fontsize=8)
    qs.plots.save_figure(axes, output / "figure3.png")


if __name__ == "__main__":
    draw(main, "figure3", __doc__)
