"""Making and saving figures."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from qcircsim.io.files import FilePath, atomic_write, check_writable
from qcircsim.support.errors import InputError


def new_axes(panels: int = 1) -> list[Axes]:
    """A row of panels in a new pyplot figure, which a notebook shows by itself."""
    from matplotlib import pyplot

    return _panels(pyplot.figure(), panels)


def offscreen_axes(panels: int = 1) -> list[Axes]:
    """A row of panels that never opens a window."""
    return _panels(Figure(), panels)


def _panels(figure: Figure, panels: int) -> list[Axes]:
    figure.set_size_inches(4.8 * panels, 3.9)
    figure.set_layout_engine("constrained")
    return [figure.add_subplot(1, panels, index + 1) for index in range(panels)]


def check_figure_path(path: FilePath) -> None:
    check_writable(path)
    if _format(path) not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(
            f"A figure's file must end in .png, .pdf, .svg or the like, but is {path}."
        )


def save_figure(axes: Any, path: FilePath) -> None:
    """Write the figure of one or several axes, atomically, in the format that the name gives."""
    check_figure_path(path)
    first: Any = axes if isinstance(axes, Axes) else axes[0]
    with atomic_write(path) as file:
        first.figure.savefig(file, format=_format(path), dpi=150)


def _format(path: FilePath) -> str:
    return Path(path).suffix.lower().removeprefix(".")
