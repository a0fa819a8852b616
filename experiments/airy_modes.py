"""Fig. 2 of Zarezadeh: the five lowest modes of the Airy operator."""

from pathlib import Path

import numpy as np

from experiments.airy import airy_modes
from experiments.harness import figure_options
from qcircsim import plots


def main(*, quick: bool, output: Path) -> None:
    x = np.linspace(0, 12, 30 if quick else 400)
    (axes,) = plots.offscreen_axes()
    axes.plot(x, x, color="black", linewidth=1, label="The potential, x")
    for value, mode in zip(*airy_modes(5), strict=True):
        (line,) = axes.plot(x, value + mode(x))
        axes.axhline(value, color=line.get_color(), linewidth=0.5, linestyle=":")
        axes.text(x[-1] - 0.1, value + 0.1, f"λ = {value:.6f}", ha="right", fontsize=8)
    axes.set(
        xlabel="x", ylabel="λ + u(x)", xlim=x[[0, -1]], ylim=(0, 9.5), title="-u'' + x u = λ u"
    )
    axes.legend(loc="lower right")
    plots.save_figure(axes, output / "airy_modes.png")


if __name__ == "__main__":
    main(**figure_options(__doc__))
