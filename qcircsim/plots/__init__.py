"""Figures. Each function draws on the axes that it is given, or on new ones, and returns them."""

from qcircsim.plots.costs import plot_costs
from qcircsim.plots.device_sweep import plot_device_sweep
from qcircsim.plots.diagram import plot_model
from qcircsim.plots.figures import offscreen_axes, save_figure
from qcircsim.plots.fits import plot_fits
from qcircsim.plots.statistics import plot_calibration, plot_steps, plot_validation, plot_words
from qcircsim.plots.sweeps import plot_sweep

__all__ = [
    "offscreen_axes",
    "plot_calibration",
    "plot_costs",
    "plot_device_sweep",
    "plot_fits",
    "plot_model",
    "plot_steps",
    "plot_sweep",
    "plot_validation",
    "plot_words",
    "save_figure",
]
