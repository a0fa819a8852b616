"""From any tensor to the quantum model that it generates."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.linalg.gauge import isometric_gauge
from qcircsim.linalg.matrices import dagger
from qcircsim.linalg.transfer import perron_pair
from qcircsim.models.alphabet import Label
from qcircsim.models.quantum import QuantumModel, density_matrix, operator_tensor
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError


def normalize(
    tensor: ArrayLike,
    *,
    initial: ArrayLike | None = None,
    alphabet: Iterable[Label] | None = None,
) -> QuantumModel:
    """K^x = W A^x W^-1 / sqrt(mu), where sum A^dagger W^dagger W A = mu W^dagger W (Algorithm 2).

    The memory shrinks to the support of W. ``initial`` is a state in the tensor's own basis, of
    any norm, and becomes W initial (Eq. B4). The default is the stationary state.
    """
    operators = operator_tensor(tensor, "tensor")
    state = None if initial is None else density_matrix(initial, operators.shape[-1])
    normal_form = kraus_form(operators)
    if normal_form is None:
        raise InputError(
            "tensor must generate words of every length, but all long products of its matrices "
            "are zero."
        )
    kraus, gauge = normal_form
    if state is not None and (state := carry_state(state, gauge)) is None:
        raise InputError("initial must overlap the tensor's long words, but has no weight on them.")
    return QuantumModel(kraus, state, alphabet)


def kraus_form(tensor: Array) -> tuple[Array, Array] | None:
    """The Kraus operators and the gauge W of a tensor, or None if its long products vanish."""
    if not tensor.any():
        return None
    operators = tensor.reshape(-1, *tensor.shape[2:]) / np.abs(tensor).max()
    perron = perron_pair(operators)
    if perron is None:
        return None
    growth, gram = perron
    kraus, gauge = isometric_gauge(operators / np.sqrt(growth), gram)
    return kraus.reshape(*tensor.shape[:2], len(gauge), len(gauge)), gauge


def carry_state(state: Array, gauge: Array) -> Array | None:
    """W state W^dagger with trace 1, or None if nothing of the state is left."""
    carried = gauge @ state @ dagger(gauge)
    weight = np.trace(carried).real
    return carried / weight if weight > 1e-14 * np.trace(state).real else None
