"""Does this data come from this model?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.special import rel_entr

from qcircsim.metrics import significance
from qcircsim.metrics.tallies import EXPECTED, OBSERVED, TRIALS, Tallies, tally
from qcircsim.models.alphabet import Data, Encoded, Label, encode, spell, with_invalid_codes
from qcircsim.models.model import Model, check_model
from qcircsim.support.arguments import Array, number
from qcircsim.support.errors import InputError
from qcircsim.support.text import ShownAsText

LEVEL = 0.01
SHOWN_SYMBOLS = 12


@dataclass(frozen=True)
class Deviation:
    """How often ``symbol`` came at the ``positions`` that ``where`` describes."""

    where: str
    symbol: Label
    observed: float
    expected: float
    positions: int

    def __str__(self) -> str:
        return (
            f"{self.where}, {self.symbol!r} has frequency {self.observed:.4g}, and the model "
            f"{self.expected:.4g} ({self.positions:,} positions)"
        )


@dataclass(frozen=True)
class ImpossibleWord:
    """A symbol that the model forbids, after the last few symbols that led to it."""

    sequence: int
    step: int
    word: tuple[Label, ...]

    def __str__(self) -> str:
        return f"{spell(self.word)!r}, ending at step {self.step} of sequence {self.sequence}"


@dataclass(frozen=True)
class Validation(ShownAsText):
    """The verdict of `validate`.

    Attributes:
        passed: Whether ``p_value`` is at least 1% or, given a tolerance, whether the whole of
            ``interval`` is within it.
        p_value: For the hypothesis that the data comes exactly from the model.
        difference: The mean total variation between the data's and the model's next symbol.
        interval: A 99% confidence interval of ``difference``.
        tolerance: The largest difference that was to count as close enough.
        symbols: The number of symbols tested.
        impossible_rate: The fraction of symbols that complete a word which the model forbids.
        first_impossible: The first such word.
        deviations: The most significant difference by context, by step and by forecast, worst
            first. If ``p_value`` is large they are within chance.
    """

    passed: bool
    p_value: float
    difference: float
    interval: tuple[float, float]
    tolerance: float | None
    symbols: int
    impossible_rate: float
    first_impossible: ImpossibleWord | None
    deviations: tuple[Deviation, ...]
    tallies: Tallies = field(repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def consistent(self) -> bool:
        """Whether chance explains the difference, whatever the tolerance."""
        return self.p_value >= LEVEL

    @property
    def verdict(self) -> str:
        """The outcome and its reason, in a few words."""
        if self.tolerance is None:
            return f"{'passed' if self.passed else 'FAILED'} (p = {self.p_value:.3g})"
        if self.passed:
            return f"passed (within {self.tolerance:g})"
        if self.interval[0] > self.tolerance:
            return f"FAILED (not within {self.tolerance:g})"
        return f"FAILED (too few symbols to show that it is within {self.tolerance:g})"

    def __str__(self) -> str:
        low, high = self.interval
        lines = [
            f"Validation of {self.symbols:,} symbols {self.verdict}",
            f"Difference per symbol: {self.difference:.2g} (99%: {low:.2g} to {high:.2g})",
        ]
        if self.first_impossible:
            lines.append(
                f"Impossible words: {self.impossible_rate:.3g} per symbol, "
                f"first {self.first_impossible}"
            )
        if not self.consistent:
            lines += map(str, self.deviations)
        return "\n  ".join(lines)


def validate(model: Model, sequences: Data, *, tolerance: float | None = None) -> Validation:
    """Test whether independent ``sequences`` come from ``model``, each from its initial state.

    Every symbol is compared with the model's exact forecast from the symbols before it. This is
    sound for many short shots and for one long sequence. One impossible word fails the test.

    With a ``tolerance`` the data passes if it shows, at 99% confidence, that its difference from
    the model is at most that. Impossible words then only add to the difference.
    """
    check_model(model)
    tolerance = None if tolerance is None else number("tolerance", tolerance, 0, 1)
    data = encode(sequences, model.alphabet, "sequences", invalid_codes=True)
    if len(data.indices) == 0:
        raise InputError("sequences must hold at least one symbol, but is empty.")
    valid = data.indices.max() < len(model.alphabet)
    tallies = tally(model, data, model.alphabet if valid else with_invalid_codes(model.alphabet))
    p_value = significance.p_value(tallies)
    difference, interval = significance.difference(tallies)
    return Validation(
        passed=p_value >= LEVEL if tolerance is None else interval[1] <= tolerance,
        p_value=p_value,
        difference=difference,
        interval=interval,
        tolerance=tolerance,
        symbols=len(data.indices),
        impossible_rate=len(tallies.impossible) / len(data.indices),
        first_impossible=_first_impossible(tallies, data),
        deviations=_deviations(tallies),
        tallies=tallies,
    )


def _first_impossible(tallies: Tallies, data: Encoded) -> ImpossibleWord | None:
    if len(tallies.impossible) == 0:
        return None
    position = int(tallies.impossible[0])
    sequence = int(np.searchsorted(data.offsets, position, side="right")) - 1
    step = position - int(data.offsets[sequence])
    word = data.indices[position - min(step, SHOWN_SYMBOLS - 1) : position + 1]
    return ImpossibleWord(sequence, step, tuple(tallies.alphabet[index] for index in word))


def _deviations(tallies: Tallies) -> tuple[Deviation, ...]:
    views: list[list[tuple[Array, Callable[..., str]]]] = [
        [(table, partial(_after, tallies, k)) for k, table in enumerate(tallies.contexts)],
        [
            (table, partial(_during, tallies, len(table)))
            for table in significance.step_levels(tallies)
        ],
        [(tallies.forecasts, lambda _: "where the model gives it about these odds")],
    ]
    worst = [max(_candidates(tallies, view), key=lambda pair: pair[0]) for view in views]
    return tuple(deviation for _, deviation in sorted(worst, key=lambda pair: -pair[0]))


def _candidates(
    tallies: Tallies, levels: list[tuple[Array, Callable[..., str]]]
) -> Iterator[tuple[float, Deviation]]:
    """The least likely cell of each level, with a score that charges for the cells searched."""
    for table, describe in levels:
        trials, observed = table[..., TRIALS], table[..., OBSERVED]
        expected = np.clip(table[..., EXPECTED], 1e-9, np.maximum(trials - 1e-9, 1e-9))
        surprise = rel_entr(observed, expected) + rel_entr(
            trials - observed, np.abs(trials - expected)
        )
        # An excess of one symbol reads better than the lack of another.
        surprise = np.where((trials > 0) & (observed >= expected), surprise, -1)
        place = np.unravel_index(surprise.argmax(), surprise.shape)
        count = max(int(trials[place]), 1)
        frequencies = float(observed[place] / count), float(table[place][EXPECTED] / count)
        deviation = Deviation(
            describe(*place[:-1]), tallies.alphabet[place[-1]], *frequencies, count
        )
        yield surprise[place] - np.log(surprise.size), deviation


def _after(tallies: Tallies, depth: int, context: int) -> str:
    if depth == 0:
        return "over all steps"
    latest_first = np.unravel_index(context, (len(tallies.alphabet),) * depth)
    return f"after {spell(tallies.alphabet[index] for index in reversed(latest_first))!r}"


def _during(tallies: Tallies, blocks: int, block: int, group: int) -> str:
    first, end = tallies.block_edges(blocks)[block : block + 2]
    if group == 0 and tallies.steps.shape[1] > 1:
        return "at step 0"
    steps = f"at step {first}" if end - first == 1 else f"at steps {first} to {end - 1}"
    return f"{steps} {_after(tallies, 1, group - 1)}" if group else steps
