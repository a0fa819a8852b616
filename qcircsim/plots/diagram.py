"""A picture of a model."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch

from qcircsim.linalg.matrices import dagger
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, check_model
from qcircsim.plots.figures import new_axes
from qcircsim.support.text import printable

MAX_STATES, MAX_EDGES = 64, 200
LABELLED_EDGES = 24
SHOWN_SYMBOLS = 8
FAINTEST_EDGE = 1e-3
BEND = 0.22


def plot_model(model: Model, *, ax: Axes | None = None) -> Axes:
    """An HMM's state diagram. A quantum model, or a large HMM, is drawn as a matrix per symbol."""
    check_model(model)
    ax = ax or new_axes()[0]
    edges = int(np.count_nonzero(abs(model.tensor) > FAINTEST_EDGE))
    if isinstance(model, HMM) and model.memory_dim <= MAX_STATES and edges <= MAX_EDGES:
        _state_diagram(model, ax, labelled=edges <= LABELLED_EDGES)
    else:
        _matrices(model, ax)
    return ax


def _state_diagram(hmm: HMM, ax: Axes, *, labelled: bool) -> None:
    """States stand on a circle, in the complex plane. Each symbol has a colour."""
    count = hmm.memory_dim
    places, radius = -np.exp(-2j * np.pi * np.arange(count) / count), min(0.16, 2.2 / count)
    for place, name in zip(places, hmm.states, strict=True):
        ax.add_patch(Circle(_xy(place), radius, facecolor="0.92", edgecolor="0.3", zorder=3))
        size = min(9.0, 200 / count)
        ax.text(*_xy(place), _short(name, 6), size=size, ha="center", va="center", parse_math=False)
    drawn = np.zeros((count, count), int)
    for symbol, new, old in zip(*np.nonzero(hmm.transitions > FAINTEST_EDGE), strict=True):
        chance, color, rank = hmm.transitions[symbol, new, old], f"C{symbol % 10}", drawn[new, old]
        drawn[new, old] += 1
        start, end = places[old], places[new]
        if new == old:
            # Several loops fan out to either side.
            bend, outward = -2.6, radius * np.exp(1.1j * (-1) ** rank * ((rank + 1) // 2))
            start, end = (start * (1 + outward * np.exp(turn)) for turn in (0.45j, -0.45j))
        else:
            bend = -BEND * (1 + 1.3 * rank)
            step = radius * np.sign(end - start)
            turn = np.exp(-1j * np.arctan(2 * bend))
            start, end = start + step * turn, end - step / turn
        style: dict[str, Any] = {
            "connectionstyle": f"arc3,rad={bend}",
            "arrowstyle": "-|>",
            "mutation_scale": 9,
        }
        ax.add_patch(
            FancyArrowPatch(
                _xy(start),
                _xy(end),
                color=color,
                lw=0.4 + 1.6 * chance,
                shrinkA=0,
                shrinkB=0,
                **style,
            )
        )
        if labelled:
            middle = (start + end) / 2 - (0.8j if new == old else 0.5j) * bend * (end - start)
            box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            ax.text(
                *_xy(middle),
                f"{chance:.2g}",
                size=7,
                color=color,
                ha="center",
                va="center",
                bbox=box,
            )
    lines = [ax.plot([], color=f"C{x}")[0] for x in range(min(len(hmm.alphabet), SHOWN_SYMBOLS))]
    names = [f" {_short(label, 16)}" for label in hmm.alphabet[: len(lines)]]
    legend = ax.legend(
        lines, names, title="symbol", fontsize=8, loc="upper left", bbox_to_anchor=(1, 1)
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    reach = 1.05 + 3.5 * radius
    ax.set(
        xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", title="States and transitions"
    )
    ax.set_axis_off()


def _matrices(model: Model, ax: Axes) -> None:
    chances = model.tensor[:SHOWN_SYMBOLS]
    if not isinstance(model, HMM):
        basis = np.linalg.eigh(model.stationary)[1][:, ::-1]
        chances = np.sum(np.abs(dagger(basis) @ chances @ basis) ** 2, axis=1)
    size = model.memory_dim
    image = ax.imshow(np.hstack(list(chances)), cmap="Blues", vmin=0, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="probability")
    ax.vlines(np.arange(1, len(chances)) * size - 0.5, -0.5, size - 0.5, color="0.3", linewidth=1)
    names = [_short(label, 10) for label in model.alphabet[: len(chances)]]
    ax.set_xticks((np.arange(len(chances)) + 0.5) * size - 0.5, names, parse_math=False)
    ax.set_yticks(sorted({0, size - 1}))
    ax.set(
        title="Transitions by symbol",
        xlabel="symbol, and within it the old level",
        ylabel="new level",
    )


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _short(label: object, length: int) -> str:
    return printable(str(label))[:length]
