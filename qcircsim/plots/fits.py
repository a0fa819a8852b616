"""How fits went."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from qcircsim.learning.result import FitResult
from qcircsim.plots.figures import new_axes


def plot_fits(
    fits: Mapping[str, FitResult[Any]], *, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Two panels for named fits: the learning curves, and the held-out score of each size."""
    curves, sizes = axes = new_axes(2) if axes is None else axes
    for name, fit in fits.items():
        curves.plot(fit.learning_curve / np.log(2), label=name)
        scores = fit.held_out_by_size
        errors = [each.standard_error for each in scores.values()]
        sizes.errorbar(list(scores), list(scores.values()), errors, fmt="o-", capsize=3, label=name)
    curves.set(title="Loss in training", xlabel="iteration", ylabel="bits per symbol")
    curves.set_xscale("symlog", linthresh=1)
    curves.set_xlim(left=0)
    sizes.set(title="Held-out data", xlabel="memory levels", ylabel="bits per symbol")
    sizes.set_xticks(sorted({size for fit in fits.values() for size in fit.held_out_by_size}))
    curves.legend()
    return axes
