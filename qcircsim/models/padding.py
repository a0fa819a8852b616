"""The same process in a larger memory."""

import numpy as np

from qcircsim.linalg.matrices import gaussian, orthonormalize, padded
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.models.quantum import QuantumModel


def with_spare_levels(model: Model, memory_dim: int) -> Model:
    """The model with at least ``memory_dim`` levels. It never enters those that are added."""
    size = model.memory_dim
    if size >= memory_dim:
        return model
    tensor = padded(model.tensor, (*model.tensor.shape[:-2], memory_dim, memory_dim))
    initial = padded(model.initial, (memory_dim,) * model.initial.ndim)
    if isinstance(model, HMM):
        tensor[..., size:] = tensor[..., :1]
        return HMM(tensor, initial, model.alphabet)
    stack = tensor.reshape(-1, memory_dim)
    stack[:, size:] = gaussian(stack[:, size:].shape, np.random.default_rng(0), real=True)
    stack[:, size:] = orthonormalize(stack)[:, size:]
    return QuantumModel(tensor, initial, model.alphabet)
