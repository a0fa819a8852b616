"""Reading gates back, to check that they do what an instrument says."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qcircsim.linalg.matrices import bit_count, dagger, gaussian, padded
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, width
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.simulation import follow

TOLERANCE = 1e-10
# Larger memories are checked on a few random states, which a wrong circuit passes with chance 0.
FULL_CHECK_DIM = 16
RANDOM_PROBES = 3


class Comparison(NamedTuple):
    """The largest error of any symbol's map, and the phase that each symbol's operator gained."""

    error: float
    phases: Array


def compare(gates: Sequence[Gate], gauge: Array, instrument: Instrument) -> Comparison:
    """Compare the gates with W K W^dagger. All qubits but the memory must end in zero."""
    size = instrument.memory_dim
    probes = np.eye(size)
    if size > FULL_CHECK_DIM:
        probes = gaussian((size, RANDOM_PROBES), np.random.default_rng(0)) / np.sqrt(2 * size)
    levels = 2 ** max(width(gates), bit_count(len(gauge)))
    inputs = padded(gauge @ probes, (levels, probes.shape[1]))
    codes = 2**instrument.symbol_bits
    outcomes = follow(gates, inputs, codes - 1)

    error = float(np.abs(outcomes.amplitudes[len(gauge) :]).max(initial=0))
    error = max(error, np.abs(dagger(inputs) @ inputs - dagger(probes) @ probes).max())
    phases = np.zeros(codes)
    for code in range(codes):
        actual = outcomes.amplitudes[: len(gauge), outcomes.records == code].swapaxes(0, 1)
        wanted = gauge @ (instrument.operators[code::codes] @ probes)
        actual, wanted = (stack.reshape(len(stack), wanted[0].size) for stack in (actual, wanted))
        actual = actual[np.abs(actual).max(axis=1, initial=0) > TOLERANCE / 10]
        if len(actual) == len(wanted) == 1:
            phases[code] = np.angle(np.vdot(wanted, actual))
            gap = np.linalg.norm(actual - np.exp(1j * phases[code]) * wanted, np.inf, axis=1).max()
        else:
            # Hidden outcomes may be mixed among themselves, so compare the maps that they add to.
            triangle = np.linalg.qr(np.vstack([actual, wanted]).T, mode="r")
            ours, theirs = np.hsplit(triangle, [len(actual)])
            gap = np.abs(ours @ dagger(ours) - theirs @ dagger(theirs)).max()
        error = max(error, gap) if np.isfinite(gap) else np.inf
    return Comparison(float(error), phases)


def is_exact(construction: Construction, instrument: Instrument) -> bool:
    return compare(construction.gates, construction.gauge, instrument).error < TOLERANCE
