"""What a row of detectors reports about one bin of time, for quantum and classical jumps alike."""

import numpy as np
import scipy.linalg

from qcircsim.dynamics.operators import norm_bound
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer


def readout_table(detectors: int, max_count: int | None) -> Array:
    """Entry ``[x, k]`` is the symbol that a bin shows once detector k clicks while it shows x.

    A bin begins at symbol 0. It either latches the first detector to click, or counts the clicks.
    """
    if max_count is None:
        table = np.repeat(np.arange(detectors + 1)[:, None], detectors, axis=1)
        table[0] = np.arange(1, detectors + 1)
        return table
    limits.ALPHABET.check("Counting", integer("max_count", max_count) + 1)
    return np.minimum(np.arange(1, max_count + 2), max_count)[:, None].repeat(detectors, axis=1)


def watched_generator(silent: Array, clicks: Array, table: Array) -> Array:
    """The generator of a system together with its readout, in blocks by symbol.

    Args:
        silent: The part of the system's generator that makes no click.
        clicks: The part that makes each detector click.
        table: From `readout_table`.
    """
    symbols, size = len(table), len(silent)
    limits.EXACT_BIN.check("An exact model", symbols * size)
    blocks = np.zeros((symbols, symbols, size, size), np.result_type(silent, clicks))
    for symbol, successors in enumerate(table):
        blocks[symbol, symbol] = silent
        np.add.at(blocks[:, symbol], successors, clicks)
    return blocks.swapaxes(1, 2).reshape(symbols * size, -1)


def over_one_bin(generator: Array, dt: float) -> Array:
    limits.STIFFNESS.check("dt", norm_bound(generator) * dt)
    return scipy.linalg.expm(generator * dt)
