"""From cells of text to labels: missing values, numbers and bins."""

import re
import reprlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.io.text import MISSING, NUMBER, Cells
from qcircsim.models.alphabet import Label
from qcircsim.models.checks import numeric_array
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer, number
from qcircsim.support.errors import InputError

MISSING_NUMBER = {"-", "--", ".", "\N{EN DASH}", "\N{EM DASH}"}
WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9]\d{0,17}))(?:[.,]0*)?", re.ASCII)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}", re.ASCII)
# The apostrophe that keeps a spreadsheet from running a label as a formula.
GUARDED = re.compile(r"'(?='*[=+\-@\t\r])")
MANY_NUMBERS = 64


@dataclass(frozen=True)
class Binning:
    """At most one way to turn numbers into symbols."""

    edges: ArrayLike | None = None
    quantiles: int | ArrayLike | None = None
    event_width: float | None = None

    def __post_init__(self) -> None:
        if sum(value is not None for value in vars(self).values()) > 1:
            raise InputError("Only one of edges, quantiles and event_width may be given.")

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())

    def apply(self, runs: list[Array]) -> list[Array]:
        if self.event_width is not None:
            width = number("event_width", self.event_width, 0)
            return [_event_train(times, width) for times in runs]
        edges = self.edges
        if self.quantiles is not None:
            levels = self.quantiles
            if isinstance(levels, Integral):
                count = integer("quantiles", levels, minimum=2)
                limits.ALPHABET.check("quantiles", count)
                levels = np.arange(1, count) / count
            levels = _increasing(levels, "quantiles")
            if not 0 < levels[0] <= levels[-1] < 1:
                raise InputError(f"quantiles must lie between 0 and 1, but are {levels.tolist()}.")
            values = np.concatenate(runs)
            # An edge on the smallest value would leave an empty bin, so it moves up.
            edges = np.quantile(values, levels)
            edges = np.unique(np.where(edges > values.min(), edges, np.nextafter(edges, np.inf)))
        return [np.digitize(run, _increasing(edges, "edges")) for run in runs]


def to_sequences(
    cells: Cells, known: Collection[str], missing: str, binning: Binning
) -> list[list[Label]]:
    distinct = set(chain.from_iterable(cells.rows))
    if stray := [cell for cell in distinct - MISSING if cell.startswith("#") and cell not in known]:
        raise InputError(
            f"A comment needs its own line, but line {cells.line_of(stray[0])} has {stray[0]!r} "
            "in the data. If # is a symbol, pass the alphabet."
        )
    gaps = _gaps(distinct, cells, known, missing)
    present = distinct - gaps
    runs = list(_runs(cells.rows, gaps)) if gaps else cells.rows
    if not present:
        raise InputError("The file must hold at least one symbol, but holds none.")
    if binning:
        values = _numbers(present, cells)
        arrays = [np.fromiter(map(values.__getitem__, run), float, len(run)) for run in runs]
        return [symbols.tolist() for symbols in binning.apply(arrays)]
    labels = _labels(present, cells, known)
    return [list(map(labels.__getitem__, run)) for run in runs]


def _gaps(distinct: set[str], cells: Cells, known: Collection[str], missing: str) -> set[str]:
    gaps = distinct & {*MISSING, *cells.missing}
    if (
        all(map(NUMBER.fullmatch, distinct - gaps - MISSING_NUMBER))
        and distinct - gaps - MISSING_NUMBER
    ):
        gaps |= distinct & MISSING_NUMBER
    gaps = gaps & {""} if missing == "keep" else gaps.difference(known)
    if gaps and missing != "split":
        first = min(gaps, key=cells.line_of)
        found = repr(first) if first else "an empty cell"
        keep = f", or to 'keep' if {first!r} is a symbol" if first else ""
        raise InputError(
            f"A value is missing on line {cells.line_of(first)}, which has {found}. "
            f"Set missing to 'split' to end the sequence there and begin another{keep}."
        )
    return gaps


def _runs(rows: Sequence[Sequence[str]], gaps: set[str]) -> Iterator[list[str]]:
    for row in rows:
        yield from (list(run) for gap, run in groupby(row, gaps.__contains__) if not gap)


def _labels(present: set[str], cells: Cells, known: Collection[str]) -> dict[str, Label]:
    """Integers if every cell is one, and otherwise the text itself."""
    whole = {cell: int(match[1]) for cell in present if (match := WHOLE_NUMBER.fullmatch(cell))}
    whole = {
        cell: value for cell, value in whole.items() if cell not in known or cell == str(value)
    }
    others = present - whole.keys()
    advice = "Bin them with edges or quantiles, or with event_width if they are times of events."
    reals = [
        cell
        for cell in others
        if NUMBER.fullmatch(cell) and not cell.isdecimal() and cell not in known
    ]
    if reals and 2 * (len(reals) + len(whole)) > len(present):
        first = min(reals[:20], key=cells.line_of)
        raise InputError(
            f"Symbols must be discrete, but line {cells.line_of(first)} has the real number "
            f"{first}. {advice}"
        )
    if others:
        return {cell: cell[1:] if GUARDED.match(cell) else cell for cell in present}
    if not known and len(whole) > max(MANY_NUMBERS, sum(map(len, cells.rows)) / 2):
        raise InputError(
            f"Symbols must recur, but most of these {len(whole)} numbers do not. {advice}"
        )
    return dict(whole)


def _numbers(present: set[str], cells: Cells) -> dict[str, float]:
    for cell in present:
        if not NUMBER.fullmatch(cell) or np.isinf(float(cell.replace(",", "."))):
            raise InputError(
                f"Binning needs numbers, but line {cells.line_of(cell)} has {reprlib.repr(cell)}."
            )
    commas = [cell for cell in present if "," in cell]
    if commas and (all(map(THOUSANDS.fullmatch, commas)) or any("." in cell for cell in present)):
        raise InputError(
            f"The comma in {commas[0]!r} on line {cells.line_of(commas[0])} may mark decimals or "
            "thousands. Write numbers with a decimal point and no thousands separator."
        )
    return {cell: float(cell.replace(",", ".")) for cell in present}


def _increasing(values: ArrayLike | None, name: str) -> Array:
    array = np.atleast_1d(numeric_array(np.asarray(values), name, real=True))
    if array.ndim != 1 or array.size == 0 or (np.diff(array) <= 0).any():
        raise InputError(f"{name} must be increasing numbers, but is {reprlib.repr(values)}.")
    return array


def _event_train(times: Array, width: float) -> Array:
    """The number of events in each bin, from the first event's to the last's."""
    if width == 0:
        raise InputError("event_width must be positive, but is 0.")
    if (backwards := np.diff(times) < 0).any():
        before, after = times[backwards.argmax() :][:2]
        raise InputError(f"Event times must not decrease, but {after:g} follows {before:g}.")
    if times.size == 0:
        return np.zeros(0, int)
    limits.BINS.check(f"An event_width of {width:g}", (times[-1] - times[0]) / width)
    # 0.3 / 0.1 is just under 3, but that event belongs to bin 3.
    bins = np.floor(times / width + 1e-9 + 1e-15 * np.abs(times / width))
    return np.bincount((bins - bins[0]).astype(np.int64))
