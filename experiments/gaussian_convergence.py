"""Table 1 and Fig. 1 of Zarezadeh: Gaussians whose variances run from 0.1 to 1e64."""

import time
from pathlib import Path

import numpy as np

from experiments.benchmarks.harness import Table
from experiments.harness import figure_options
from experiments.targets import Gaussian
from qcircsim import hmc, plots

# The paper's KL divergences. It plots D = 100, but gives no value for it.
TABLE_1 = {10: 0.00004, 50: 0.00072, 100: None, 150: 0.0146, 200: 0.0234, 500: 0.04563}
CHAINS, KEPT = 100, 200


def divergence(target: Gaussian, iterations: int) -> float:
    """The KL divergence after a run of its own, so that the points of a curve are independent."""
    result = hmc.sample(
        target,
        np.zeros(target.dim),
        draws=KEPT,
        thin=iterations // KEPT,
        chains=CHAINS,
        warmup=100,
        vectorized=True,
        seed=iterations,
    )
    return result.moments.kl_to_gaussian(0, target.factor)


def main(*, quick: bool, output: Path) -> None:
    lengths = [200, 400] if quick else [200, 1000, 5000, 25_000]
    draws = CHAINS * np.array(lengths)
    table = Table(
        f"KL(estimate || target) after {draws[-1]:,} draws in {CHAINS} chains",
        ["D", "qcircsim", "Table 1", "Independent draws", "Seconds"],
    )
    (axes,) = plots.offscreen_axes()
    for dim in [10] if quick else TABLE_1:
        target, curve = Gaussian.ill_conditioned(dim, 1e65, rotated=False), []
        for iterations in lengths:
            began = time.perf_counter()
            curve.append(divergence(target, iterations))
        seconds = time.perf_counter() - began
        table.add(dim, curve[-1], TABLE_1[dim], target.kl_floor(draws[-1]), seconds)
        (line,) = axes.loglog(draws, curve, "o-", markersize=4, label=f"D = {dim}")
        axes.loglog(draws, target.kl_floor(draws), ":", color="black", linewidth=0.8)
        if TABLE_1[dim]:
            axes.plot(1.4 * draws[-1], TABLE_1[dim], "<", color=line.get_color())
    axes.plot([], [], ":", color="black", label="Independent draws")
    axes.plot([], [], "<", color="gray", label="Table 1")
    axes.set(xlabel="Draws", ylabel="KL(estimate || target), nats", title="Condition number 1e65")
    axes.set_ylim(bottom=1e-6)
    axes.legend(fontsize=7, ncols=2, loc="lower left")
    plots.save_figure(axes, output / "gaussian_convergence.png")


if __name__ == "__main__":
    main(**figure_options(__doc__))
