"""The distribution of the gaps between occurrences of one symbol."""

import numpy as np

from qcircsim.exact.evolution import branch, weights
from qcircsim.models.alphabet import Data, Label, encode, joint_alphabet, labels_in, plain_label
from qcircsim.models.model import Model, check_model
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import InputError


def waiting_times(model: Model, length: int, *, symbol: Label = 1) -> Array:
    """Entry n is the stationary probability of n other symbols before the next ``symbol``.

    The count begins at an occurrence of ``symbol``, and n runs from 0 to ``length - 1``.
    """
    check_model(model)
    (tick,) = encode([symbol], model.alphabet, "symbol").indices
    state = branch(model.tensor, model.stationary[None])[0, tick]
    if (rate := weights(model.tensor, state)) < 1e-300:
        raise InputError(f"symbol must occur in the long run, but {symbol!r} does not.")
    law = np.zeros(integer("length", length))
    for gap in range(len(law)):
        images = branch(model.tensor, state[None])[0]
        law[gap], state = (
            weights(model.tensor, images[tick]),
            np.delete(images, tick, 0).sum(axis=0),
        )
    return np.maximum(law / rate, 0)


def observed_waiting_times(data: Data, length: int, *, symbol: Label = 1) -> Array:
    """The estimate of `waiting_times` from sequences.

    A gap that the end of a sequence cuts short counts as "at least that long" (Kaplan-Meier).
    Leaving those out would favour short gaps.
    """
    length = integer("length", length)
    encoded = encode(data, joint_alphabet((plain_label(symbol, "symbol"),), labels_in(data)))
    ticks = np.flatnonzero(encoded.indices == 0)
    if len(ticks) == 0:
        raise InputError(f"symbol must occur in the data, but {symbol!r} does not.")
    ends = encoded.offsets[np.searchsorted(encoded.offsets, ticks, side="right")]
    following = np.minimum(np.append(ticks[1:], ends[-1]), ends)
    gaps, complete = np.minimum(following - ticks - 1, length), following < ends
    ended, lost = (np.bincount(gaps[each], minlength=length + 1) for each in (complete, ~complete))
    waiting = np.cumsum((ended + lost)[::-1])[::-1] - lost
    hazard = ended[:length] / np.maximum(waiting[:length], 1)
    return hazard * np.cumprod(np.concatenate([[1], 1 - hazard[:-1]]))
