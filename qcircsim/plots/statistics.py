"""Measured against exact statistics."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qcircsim.metrics.frequencies import word_frequencies
from qcircsim.metrics.tallies import EXPECTED, OBSERVED, TRIALS
from qcircsim.metrics.validation import Validation
from qcircsim.models.alphabet import Data, spell
from qcircsim.models.model import Model
from qcircsim.plots.figures import new_axes
from qcircsim.support.arguments import Array
from qcircsim.support.text import printable

MAX_WORDS = 32
MAX_CURVES = 4
MIN_POSITIONS = 30


def plot_validation(
    model: Model, sequences: Data, validation: Validation, *, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """The three plots of this module side by side, under the verdict."""
    words, steps, calibration = axes = new_axes(3) if axes is None else axes
    length = int(np.log2(MAX_WORDS) / np.log2(max(len(model.alphabet), 2)))
    plot_words(model, sequences, int(np.clip(length, 1, validation.tallies.length)), ax=words)
    plot_steps(validation, ax=steps)
    plot_calibration(validation, ax=calibration)
    words.figure.suptitle(f"Validation of {validation.symbols:,} symbols {validation.verdict}")
    return axes


def plot_words(model: Model, sequences: Data, length: int, *, ax: Axes | None = None) -> Axes:
    """The frequencies of the commonest words of one length."""
    ax = ax or new_axes()[0]
    measured, exact = word_frequencies(model, sequences, length)
    shown = np.sort(np.argsort(-np.maximum(measured, exact).ravel(), kind="stable")[:MAX_WORDS])
    places = np.arange(len(shown))
    ax.bar(places, exact.ravel()[shown], color="0.8", label="exact")
    ax.plot(places, measured.ravel()[shown], "o", markersize=4, label="measured")
    words = zip(*np.unravel_index(shown, exact.shape), strict=True)
    names = [printable(spell(model.alphabet[index] for index in word))[:24] for word in words]
    ax.set_xticks(places, names, rotation=90, fontsize=7, parse_math=False)
    ax.set(title=f"Words of {length} symbols" if length > 1 else "Symbols", ylabel="frequency")
    if exact.max() > 30 * np.median(exact.ravel()[shown]) > 0:
        ax.set_yscale("log")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], 1e-7))
    ax.legend()
    return ax


def plot_steps(validation: Validation, *, ax: Axes | None = None) -> Axes:
    """The symbols' frequencies along the sequences, and the model's mean forecast of them."""
    ax = ax or new_axes()[0]
    tallies = validation.tallies
    table = tallies.steps_in(32).sum(axis=1)
    edges = tallies.block_edges(len(table))
    filled = table[:, 0, TRIALS] > 0
    table, middles = table[filled], ((edges[:-1] + edges[1:] - 1) / 2)[filled]
    commonest = np.argsort(-table[..., OBSERVED].sum(axis=0), kind="stable")[:MAX_CURVES]
    for color, symbol in enumerate([1] if len(tallies.alphabet) == 2 else np.sort(commonest)):
        measured, exact, error = _frequencies(table[:, symbol])
        label = printable(str(tallies.alphabet[symbol]))[:24]
        ax.plot(middles, exact, color=f"C{color}", alpha=0.5, label=f"exact forecast of {label}")
        ax.errorbar(middles, measured, error, fmt="o", markersize=3, color=f"C{color}")
    ax.set(title="By step (bars: one standard error)", xlabel="step", ylabel="frequency")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    for text in ax.legend().get_texts():
        text.set_parse_math(False)
    return ax


def plot_calibration(validation: Validation, *, ax: Axes | None = None) -> Axes:
    """How often a symbol came, against the probability that the model gave it after its past."""
    ax = ax or new_axes()[0]
    cells = validation.tallies.forecasts
    measured, exact, error = _frequencies(cells[cells[..., TRIALS] >= MIN_POSITIONS])
    ax.plot([0, 1], [0, 1], color="0.8")
    ax.errorbar(exact, measured, error, fmt="o", markersize=3)
    ax.set(
        title="Next symbol, given the past", xlabel="exact probability", ylabel="measured frequency"
    )
    return ax


def _frequencies(cells: Array) -> tuple[Array, Array, Array]:
    measured, exact = (cells[:, count] / cells[:, TRIALS] for count in (OBSERVED, EXPECTED))
    return measured, exact, np.sqrt(np.maximum(exact * (1 - exact), 0) / cells[:, TRIALS])
