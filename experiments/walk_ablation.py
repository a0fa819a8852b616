"""What each part of the sampler's mass matrix contributes: the Fisher metric, and the walk."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmarks.harness import Table
from experiments.harness import figure_options
from experiments.targets import Banana, Gaussian, LogisticRegression, efficiency
from qcircsim import hmc, plots

VARIANTS: dict[str, dict[str, Any]] = {
    "No walk": {},
    "Walk, ratio 2": {"walk": hmc.Walk(2)},
    "Walk, ratio 10": {"walk": hmc.Walk(10)},
    "Walk, ratio 100": {"walk": hmc.Walk(100)},
    "Diagonal metric": {"metric": "diagonal"},
}
TARGETS: dict[str, Any] = {
    "Gaussian, D = 20": Gaussian.ill_conditioned(20, 1e3, rotated=True),
    "Logistic, D = 25": LogisticRegression.synthetic(25, 500),
    "Banana": Banana(),
}


def measure(target: Any, options: dict[str, Any], draws: int, seed: int) -> tuple[float, float]:
    """ESS(x^2) per gradient and per second."""
    began = time.process_time()
    result = hmc.sample(
        target, np.zeros(target.dim), draws=draws, warmup=draws // 5, seed=seed, **options
    )
    _, per_gradient = efficiency(result.draws, result.gradients)
    return per_gradient, per_gradient * result.gradients / (time.process_time() - began)


def main(*, quick: bool, output: Path) -> None:
    draws, seeds = (500, 1) if quick else (5000, 8)
    names = ["Logistic, D = 25"] if quick else list(TARGETS)
    table = Table(
        f"The worst ESS(x²) per gradient (and per second), as the mean of {seeds} runs",
        ["Mass matrix", *names],
    )
    (axes,) = plots.offscreen_axes()
    for index, (variant, options) in enumerate(VARIANTS.items()):
        with warnings.catch_warnings(action="ignore", category=hmc.MixingWarning):
            runs = np.array(
                [
                    [measure(TARGETS[name], options, draws, seed) for seed in range(seeds)]
                    for name in names
                ]
            )
        means, errors = runs.mean(axis=1), runs[..., 0].std(axis=1) / np.sqrt(max(seeds - 1, 1))
        cells = zip(*means.T, errors, strict=True)
        table.add(
            variant, *(f"{mean:.3f} ± {error:.3f} ({rate:,.0f})" for mean, rate, error in cells)
        )
        places = np.arange(len(names)) + 0.16 * (index - 2)
        axes.bar(places, means[:, 0], 0.15, yerr=errors, label=variant, log=True)
    axes.set_xticks(range(len(names)), names)
    axes.set(ylabel="Worst ESS(x²) per gradient", title="Ablation of the mass matrix")
    axes.legend(fontsize=8)
    plots.save_figure(axes, output / "walk_ablation.png")


if __name__ == "__main__":
    main(**figure_options(__doc__))
