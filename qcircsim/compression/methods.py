"""Choosing and applying a compression method."""

from collections.abc import Callable
from typing import Any

from qcircsim.models.hmm import HMM
from qcircsim.models.model import SameKind, check_model
from qcircsim.models.quantum import QuantumModel
from qcircsim.models.truncation import truncate_frequencies, truncate_spectrum, truncate_states
from qcircsim.support.arguments import choice, integer

DEFAULT_METHOD = "spectral"
METHODS: dict[type, dict[str, Callable[[Any, int], Any]]] = {
    QuantumModel: {"spectral": truncate_spectrum},
    HMM: {"spectral": truncate_frequencies, "entropy": truncate_states},
}


def compress(model: SameKind, memory_dim: int, *, method: str = DEFAULT_METHOD) -> SameKind:
    """A model of the same kind with at most ``memory_dim`` memory levels.

    A model that is already that small is returned as it is. The result starts from the
    counterpart of the source's initial state.

    Args:
        model: The model to compress. Quantize an HMM first to get a quantum memory.
        memory_dim: The largest memory allowed.
        method: ``"spectral"`` is Algorithm 1 for a quantum model and Algorithm 5 for an HMM.
            ``"entropy"`` is Algorithm 3, for an HMM.
    """
    check_model(model)
    memory_dim = integer("memory_dim", memory_dim)
    methods = METHODS[HMM if isinstance(model, HMM) else QuantumModel]
    choice(f"method, for a model of type {type(model).__name__},", method, methods)
    return model if model.memory_dim <= memory_dim else methods[method](model, memory_dim)
