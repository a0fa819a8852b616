"""Banchi's Fig. 4: quantum and classical simulators, learned from 10,000 symbols of a clock."""

from pathlib import Path

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table
from experiments.harness import draw, sampled_waits
from qcircsim.models.model import Model

PAPER = {
    (4, "quantum fit"): 0.969,
    (4, "classical fit"): 0.630,
    (2, "quantum fit"): 0.898,
    (2, "classical fit"): 0.630,
    (2, "Algorithm 1"): 0.842,
    (2, "Algorithm 3"): 0.652,
}


def main(*, quick: bool, output: Path) -> None:
    seeds, training, symbols, pasts = (1, 500, 10**4, 20) if quick else (10, 10**4, 10**8, 4000)
    clock = qs.processes.renewal(4)
    data = [qs.sample(clock, training, seed=seed) for seed in range(seeds)]
    header = ["D", "Model", "Paper", "Ours, lowest", "Ours, highest"]
    table = Table(
        f"Fig. 4: the Bhattacharyya coefficient of 10 symbols, over {seeds} seeds", header
    )

    def add(size: int, name: str, models: list[Model]) -> None:
        found = [qs.predictive_bhattacharyya(clock, model, 10, pasts=pasts) for model in models]
        table.add(size, name, PAPER.get((size, name)), f"{min(found):.4f}", f"{max(found):.4f}")

    axes = qs.plots.offscreen_axes(2)
    for size, ax in zip((4, 2), axes, strict=True):
        models: dict[str, list[Model]] = {
            f"{kind} fit": [fit(each, size, seed=seed).model for seed, each in enumerate(data)]
            for kind, fit in (("quantum", qs.fit_quantum), ("classical", qs.fit_classical))
        }
        if size < clock.memory_dim:
            models["Algorithm 1"] = [qs.compress(qs.quantize(clock), size, method="spectral")]
            models["Algorithm 3"] = [qs.compress(clock, size, method="entropy")]
        ax.bar(np.arange(10), qs.waiting_times(clock, 10), color="0.85", label="exact")
        for name, group in models.items():
            ax.plot(sampled_waits(group[0], symbols, 10), ".-", label=name)
            add(size, name, group)
        ax.set(title=f"{size} levels", xlabel="0s between two 1s", ylabel="frequency")
        ax.legend()
    add(1, "memoryless coin", [qs.compress(clock, 1)])
    print("\nThe paper's classical fits are at the level of a memoryless coin.")
    qs.plots.save_figure(axes, output / "figure4.png")


if __name__ == "__main__":
    draw(main, "figure4", __doc__)
