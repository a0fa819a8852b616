"""Figures. Each function draws on the axes that it is given, or on new ones, and returns them."""

from qcircsim.plots.costs import plot_costs
from qcircsim.plots.device_sweep import plot_device_sweep
from qcircsim.plots.figures import offscreen_axes, save_figure
from qcircsim.plots.statistics import plot_calibration, plot_steps, plot_validation, plot_words

__all__ = [
    "offscreen_axes",
    "plot_calibration",
    "plot_costs",
    "plot_device_sweep",
    "plot_steps",
    "plot_validation",
    "plot_words",
    "save_figure",
]
