"""Fig. 3 of Zarezadeh: the errors of 150 Airy eigenvalues, and a posterior sampled from them."""

from pathlib import Path

import mpmath
import numpy as np
from matplotlib.axes import Axes

from experiments.airy import SpectrumPosterior, airy_modes
from experiments.benchmarks.harness import Table
from experiments.harness import figure_options
from qcircsim import hmc, plots
from qcircsim.support.arguments import Array

MODES = 150
TRUTH = np.array([1.3, -0.4])


def relative_errors(eigenvalues: Array, orders: Array) -> Array:
    """Against the zeros of Ai to 25 digits. SciPy's own are good to only 12."""
    with mpmath.workdps(25):
        return np.array(
            [float(abs(eigenvalues[n - 1] / mpmath.airyaizero(n) + 1)) for n in orders.tolist()]
        )


def plot_posterior(axes: Axes, draws: Array, mean: Array, factor: Array) -> None:
    axes.plot(*draws.T, ".", markersize=1.5, alpha=0.4, label="Draws")
    angles = np.linspace(0, 2 * np.pi, 200)
    for radius in (1, 2, 3):
        ring = mean[:, None] + radius * factor @ [np.cos(angles), np.sin(angles)]
        label = "Closed form, 1 to 3 sd" if radius == 1 else None
        axes.plot(*ring, color="black", linewidth=0.8, label=label)
    axes.plot(*TRUTH, "x", color="C3", label="Truth")
    axes.set(xlabel="s", ylabel="c", title="Posterior of s λ + c, from noisy eigenvalues")
    axes.locator_params(nbins=5)
    axes.ticklabel_format(useOffset=False)
    axes.legend(fontsize=8)


def main(*, quick: bool, output: Path) -> None:
    eigenvalues, _ = airy_modes(MODES)
    orders = np.array([1, MODES]) if quick else np.arange(1, MODES + 1)
    errors = relative_errors(eigenvalues, orders)
    posterior = SpectrumPosterior.simulated(eigenvalues, TRUTH)
    result = hmc.sample(
        posterior, [1, 0], draws=300 if quick else 1500, chains=10, warmup=200, seed=1
    )
    (mean, factor), moments = posterior.closed_form(), result.moments

    table = Table(
        f"{MODES} Airy eigenvalues, and {moments.count:,} draws", ["", "Computed", "Expected"]
    )
    table.add("Largest relative error", errors.max(), None)
    for index, name in enumerate("sc"):
        ours = f"{moments.mean[index]:.6f} ± {np.sqrt(moments.variance[index]):.6f}"
        table.add(name, ours, f"{mean[index]:.6f} ± {np.linalg.norm(factor[index]):.6f}")
    table.add("KL from the closed form", moments.kl_to_gaussian(mean, factor), 2.5 / moments.count)

    left, right = plots.offscreen_axes(2)
    left.semilogy(orders, errors, ".")
    left.axhline(np.finfo(float).eps / 2, color="black", linestyle=":", label="Unit round-off")
    left.set(xlabel="n", ylabel="Relative error of λₙ", title="Eigenvalues")
    left.legend(fontsize=8)
    plot_posterior(right, result.draws[:2].reshape(-1, 2), mean, factor)
    plots.save_figure(left, output / "airy_errors.png")


if __name__ == "__main__":
    main(**figure_options(__doc__))
