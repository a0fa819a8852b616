"""Banchi's Fig. 2: a compressed clock's memory entropy against its fidelity."""

from pathlib import Path

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table
from experiments.harness import draw


def main(*, quick: bool, output: Path) -> None:
    rate_axes, step_axes, size_axes = axes = qs.plots.offscreen_axes(3)
    table = Table("Fig. 2: Eq. 29", ["N", "M", "Algorithm 1", "Variational", "Gain, %"])
    for index, period in enumerate([4] if quick else [8, 16, 32, 64]):
        exact, rates = qs.quantize(qs.processes.renewal(period)), {}
        powers = [2**bits for bits in range(1, period.bit_length() - 1)]
        for method, sizes, style, label in (
            ("spectral", range(2, period + 1), ".-", f"N = {period}"),
            ("variational", powers, "x", None),
        ):
            models = [qs.compress(exact, size, method=method) for size in sizes]
            entropies, share = list(map(qs.memory_entropy, models)), np.array(sizes) / period
            found = [qs.divergence_rate(exact, model) for model in models]
            one_step = [-2 * np.log(qs.stationary_fidelity(exact, model, 1)) for model in models]
            rates[method], style = dict(zip(sizes, found, strict=True)), f"C{index}{style}"
            rate_axes.plot(found, entropies, style, label=label)
            step_axes.plot(share, one_step, style)
            size_axes.plot(-np.log2(share), entropies, style)
        for size, ours in rates["variational"].items():
            theirs = rates["spectral"][size]
            table.add(period, size, theirs, ours, 100 * (1 - ours / theirs))
    rate_axes.plot([], "k.-", label="Algorithm 1")
    rate_axes.plot([], "kx", label="variational")
    rate_axes.legend()
    rate_axes.set(xlabel="divergence rate, nats", ylabel="memory entropy, bits")
    step_axes.set(xlabel="M / N", ylabel="$D_{1/2}$ over one step, nats")
    size_axes.set(xlabel="$-\\log_2$(M / N)", ylabel="memory entropy, bits")
    qs.plots.save_figure(axes, output / "figure2.png")


if __name__ == "__main__":
    draw(main, "figure2", __doc__)
