"""From tallies to a p-value, and to the size of the difference."""

from itertools import pairwise

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc

from qcircsim.metrics.tallies import EXPECTED, OBSERVED, RESIDUAL, TRIALS, VARIANCE, Tallies
from qcircsim.support.arguments import Array

# Below this variance a cell's sum is too far from normal for a chi-square test.
MIN_VARIANCE = 10
# Half a percent in each tail, shared among the three views of `difference`.
INTERVAL_SIGMAS = 2.94
DIFFERENCE_CELLS = 16


def step_levels(tallies: Tallies) -> list[Array]:
    """The table by step in 1, 2, 4, ... blocks."""
    return [tallies.steps_in(2**level) for level in range(len(tallies.steps).bit_length())]


def p_value(tallies: Tallies) -> float:
    """The probability, under the model, of data that looks at least this wrong.

    Each refinement of the cells is tested for what it adds to the coarser cells. Those tests are
    nearly independent, so that Sidak's correction of the smallest p-value keeps the stated level.
    """
    if len(tallies.impossible):
        return 0.0
    everything = tallies.contexts[0]
    by_step = [table.swapaxes(0, 1).reshape(-1, *table.shape[2:]) for table in step_levels(tallies)]
    refinements = [*pairwise(tallies.contexts), *pairwise(by_step), (everything, tallies.forecasts)]
    tests = [_chi_square(everything), *(_added_chi_square(*pair) for pair in refinements)]
    p_values = [chdtrc(freedom, statistic) for statistic, freedom in tests if freedom]
    p_values.append(_worst_cell(np.vstack([*tallies.contexts, *by_step, tallies.forecasts])))
    smallest = min(p_values)
    return 1.0 if smallest >= 1 else float(-np.expm1(len(p_values) * np.log1p(-smallest)))


def _chi_square(cells: Array) -> tuple[float, int]:
    usable = cells[cells[..., VARIANCE] >= MIN_VARIANCE]
    return np.sum(usable[:, RESIDUAL] ** 2 / usable[:, VARIANCE]), len(usable)


def _added_chi_square(parents: Array, children: Array) -> tuple[float, int]:
    """Do the children of each parent deviate alike? Small children are pooled into one."""

    def without_small(cells: Array) -> Array:
        return cells * (cells[..., VARIANCE, None] >= MIN_VARIANCE)

    large = without_small(children.reshape(len(parents), -1, *parents.shape[1:]))
    pooled = without_small(parents - large.sum(axis=1))
    families = np.concatenate([large, pooled[:, None]], axis=1)
    (fine, fine_count), (coarse, coarse_count) = map(_chi_square, (families, families.sum(axis=1)))
    return max(fine - coarse, 0), fine_count - coarse_count


def _worst_cell(cells: Array) -> float:
    """The least likely single count, by binomial tails, which hold for rare symbols too."""
    cells = cells[cells[..., TRIALS] > 0]
    trials, observed = cells[:, TRIALS].astype(np.int64), cells[:, OBSERVED]
    chance = np.clip(cells[:, EXPECTED] / trials, 0, 1)
    tail = np.minimum(bdtr(observed, trials, chance), bdtrc(observed - 1, trials, chance))
    return min(1.0, 2 * len(cells) * float(tail.min()))


def difference(tallies: Tallies) -> tuple[float, tuple[float, float]]:
    """The mean total variation between the data's and the model's next symbol, with 99% bounds.

    It is resolved in about 16 cells by context, by step and by forecast, and the largest counts.
    """
    contexts, symbols = tallies.contexts, len(tallies.alphabet)
    depth = max(
        k for k, table in enumerate(contexts) if len(table) <= max(DIFFERENCE_CELLS, symbols)
    )
    early = [
        shallow - deep.reshape(len(shallow), -1, symbols, 5).sum(axis=1)
        for shallow, deep in pairwise(contexts[: depth + 1])
    ]
    by_context = np.vstack([*early, contexts[depth]])
    by_step = tallies.steps_in(DIFFERENCE_CELLS // 2).reshape(-1, symbols, 5)
    by_forecast = tallies.forecasts.reshape(DIFFERENCE_CELLS, -1, symbols, 5).sum(axis=1)

    total = contexts[0][0, 0, TRIALS]
    # One position moves the statistic by at most 1/2 either way, and less where it is predictable.
    spread = _binomial_variance(by_context, OBSERVED).sum(axis=1) / 2
    margin = INTERVAL_SIGMAS * np.sqrt(np.minimum(spread, by_context[:, 0, TRIALS] / 4).sum() + 1)
    views = []
    for cells in (by_context, by_step, by_forecast):
        gaps = np.abs(cells[..., OBSERVED] - cells[..., EXPECTED])
        noise = np.maximum(_binomial_variance(cells, OBSERVED), _binomial_variance(cells, EXPECTED))
        # Noise only inflates the gaps on average, and by no more than its own mean size.
        lowest = (gaps.sum() - np.sqrt(2 / np.pi * noise).sum()) / 2 - margin
        estimate = np.sqrt(np.maximum(gaps**2 - noise, 0)).sum() / 2
        views.append((lowest, max(lowest, estimate), gaps.sum() / 2 + margin))
    low, estimate, high = np.clip(np.max(views, axis=0) / total, 0, 1).tolist()
    return estimate, (low, high)


def _binomial_variance(cells: Array, count: int) -> Array:
    return np.maximum(
        cells[..., count] * (1 - cells[..., count] / np.maximum(cells[..., TRIALS], 1)), 0
    )
