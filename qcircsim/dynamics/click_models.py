"""The Kraus operators of a Lindbladian whose jumps are watched for one bin of time."""

from collections.abc import Sequence

import numpy as np

from qcircsim.dynamics.detectors import over_one_bin, readout_table, watched_generator
from qcircsim.dynamics.operators import dense
from qcircsim.dynamics.superoperators import Operators, superoperator, two_sided
from qcircsim.linalg.matrices import hermitian_part, nearest_kraus, padded, psd_factor
from qcircsim.support import limits
from qcircsim.support.arguments import Array, positive
from qcircsim.support.errors import InputError

# Kraus operators that weigh less than this, against their symbol's heaviest, are round-off.
KRAUS_CUTOFF = 1e-13


def click_model(
    operators: Operators, efficiencies: Array, dt: float, order: int | None, max_count: int | None
) -> Array:
    """The tensor ``[symbol, j, new, old]`` of `Lindbladian.discretize`."""
    dt, size = positive("dt", dt), operators.drift.shape[0]
    if order not in (None, 1, 2):
        raise InputError(f"order must be 1, 2, or None for the exact model, but is {order!r}.")
    if not efficiencies.any():
        raise InputError("efficiency must be above 0 for some jump operator, but is 0 for all.")
    limits.MEMORY.check("The model", size)
    shares = list(zip(map(dense, operators.jumps), efficiencies, strict=True))
    seen = [np.sqrt(share) * jump for jump, share in shares if share > 0]
    lost = [np.sqrt(1 - share) * jump for jump, share in shares if share < 1]
    table, drift = readout_table(len(seen), max_count), dense(operators.drift)
    if order is None:
        stacks = _exact(drift, seen, lost, table, dt)
    else:
        # A lost jump is a click that changes no symbol.
        unchanged = np.arange(len(table))[:, None].repeat(len(lost), axis=1)
        stacks = _expanded(drift, seen + lost, np.hstack([table, unchanged]), dt, int(order))
    rank = max(map(len, stacks))
    limits.TENSOR.check("The model", len(stacks) * rank * size**2)
    return np.array([padded(stack, (rank, size, size)) for stack in stacks])


def jump_expansion(drift: Array, jumps: Sequence[Array], dt: float, order: int) -> Array:
    """Kraus operators for no jump, each jump, and at order 2 each pair, the earlier one major.

    With E = exp(K dt / 2) they are E E, sqrt(dt) E L E and (dt / sqrt 2) E L' L E, which are then
    made to preserve the trace exactly.
    """
    size = len(drift)
    limits.TENSOR.check("The model", (len(jumps) + 1) ** order * size**2)
    words = [np.eye(size), *(np.sqrt(dt) * jump for jump in jumps)]
    if order == 2:
        words += [dt / np.sqrt(2) * later @ earlier for earlier in jumps for later in jumps]
    half = over_one_bin(drift, dt / 2)
    return _completed(half @ np.array(words) @ half)


def _expanded(drift: Array, jumps: list[Array], table: Array, dt: float, order: int) -> list[Array]:
    kraus = jump_expansion(drift, jumps, dt, order)
    symbols = np.concatenate([[0], table[0], table[table[0]].ravel()])[: len(kraus)]
    possible = np.abs(kraus).max(axis=(1, 2)) > KRAUS_CUTOFF
    return [kraus[possible & (symbols == symbol)] for symbol in range(len(table))]


def _exact(
    drift: Array, seen: list[Array], lost: list[Array], table: Array, dt: float
) -> list[Array]:
    size = len(drift)
    limits.EXACT_BIN.check("An exact model", len(table) * size**2)
    silent = superoperator([*two_sided(drift), *((jump, jump) for jump in lost)]).toarray()
    clicks = np.array([np.kron(jump, jump.conj()) for jump in seen])
    maps = over_one_bin(watched_generator(silent, clicks, table), dt)[:, : size**2]
    # The eigenvectors of each symbol's Choi matrix are its Kraus operators.
    chois = maps.reshape(-1, size, size, size, size).swapaxes(2, 3).reshape(-1, size**2, size**2)
    chois = hermitian_part(chois if chois.imag.any() else chois.real)
    stacks = [psd_factor(choi, cutoff=KRAUS_CUTOFF).T.reshape(-1, size, size) for choi in chois]
    return np.split(_completed(np.concatenate(stacks)), np.cumsum([len(s) for s in stacks[:-1]]))


def _completed(kraus: Array) -> Array:
    """K (sum K^dagger K)^(-1/2), real if K is."""
    return nearest_kraus(kraus if kraus.imag.any() else kraus.real)
