"""One step of either kind of model, on a batch of unnormalized memory states."""

from functools import reduce

import numpy as np

from qcircsim.linalg.matrices import dagger
from qcircsim.models.alphabet import Alphabet
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array


def aligned_tensor(model: Model, alphabet: Alphabet) -> Array:
    """The model's tensor over ``alphabet``, with zeros for the labels that it lacks."""
    if alphabet == model.alphabet:
        return model.tensor
    position = {str(label): index for index, label in enumerate(alphabet)}
    tensor = np.zeros((len(alphabet), *model.tensor.shape[1:]), model.tensor.dtype)
    tensor[[position[str(label)] for label in model.alphabet]] = model.tensor
    return tensor


def over_alphabet(model: Model, alphabet: Alphabet) -> Model:
    """The same process, whose symbols are numbered as in ``alphabet``."""
    if alphabet == model.alphabet:
        return model
    return type(model)(aligned_tensor(model, alphabet), model.initial, alphabet)


def branch(tensor: Array, states: Array) -> Array:
    """Entry ``[n, x]`` is state ``n`` after symbol ``x``, times the symbol's probability."""
    if tensor.ndim == 3:
        return (states @ tensor.reshape(-1, tensor.shape[-1]).T).reshape(-1, *tensor.shape[:2])
    images = (kraus @ states[:, None] @ dagger(kraus) for kraus in tensor.swapaxes(0, 1))
    return reduce(np.add, images)


def weights(tensor: Array, states: Array) -> Array:
    """The total probability in each state: its sum, or its trace."""
    return states.sum(axis=-1) if tensor.ndim == 3 else np.trace(states, axis1=-2, axis2=-1).real


def unit_effect(model: Model) -> Array:
    """What `weights` multiplies a state by: all ones, or the identity."""
    return np.eye(model.memory_dim) if model.initial.ndim == 2 else np.ones(model.memory_dim)


def resolution(tensor: Array, relative: float) -> Array:
    """For each symbol of a quantum tensor, the probability that is round-off and means zero."""
    return relative * np.sum(np.abs(tensor) ** 2, axis=(1, 2)).max(axis=1)
