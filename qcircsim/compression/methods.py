"""Choosing and applying a compression method."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from qcircsim.compression.predictive import best_classical, best_quantum
from qcircsim.compression.variational import variational
from qcircsim.io import cache
from qcircsim.io.model_files import array_from_json, array_to_json
from qcircsim.metrics.distances import kl_rate
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, SameKind, check_model
from qcircsim.models.quantum import QuantumModel
from qcircsim.models.truncation import truncate_frequencies, truncate_spectrum, truncate_states
from qcircsim.support.arguments import Seed, choice, generator, integer, positive
from qcircsim.support.errors import InputError

# Part of the keys of stored results. Raise it when a method's result changes.
VERSION = 1
SEARCHES = ("predictive", "variational")
METHODS: dict[type, dict[str, Callable[[Any, int, np.random.Generator], Any]]] = {
    QuantumModel: {
        "predictive": best_quantum,
        "spectral": lambda model, size, _: truncate_spectrum(model, size),
        "variational": variational,
    },
    HMM: {
        "predictive": best_classical,
        "spectral": lambda model, size, _: truncate_frequencies(model, size),
        "entropy": lambda model, size, _: truncate_states(model, size),
    },
}


def compress(
    model: SameKind,
    memory_dim: int | None = None,
    *,
    method: str = "predictive",
    max_kl_rate: float | None = None,
    seed: Seed = 0,
) -> SameKind:
    """A model of the same kind with at most ``memory_dim`` memory levels.

    A model that is already that small is returned as it is. The result starts from the
    counterpart of the source's initial state.

    Args:
        model: The model to compress. Quantize an HMM first to get a quantum memory.
        memory_dim: The largest memory allowed.
        method: "predictive" finds the lowest `kl_rate`, and "variational" the lowest
            `divergence_rate` of a quantum model. "spectral" is Algorithm 1 for a quantum model
            and Algorithm 5 for an HMM, and "entropy" is Algorithm 3.
        max_kl_rate: In place of ``memory_dim``: the result is the smallest whose `kl_rate` from
            ``model`` is at most this, by two standard errors.
        seed: For the starts and samples of the search.
    """
    check_model(model)
    choice(f"method, for a model of type {type(model).__name__},", method, _methods_for(model))
    if (memory_dim is None) == (max_kl_rate is None):
        raise InputError("Exactly one of memory_dim and max_kl_rate must be given.")
    key = int(generator(seed).integers(2**62))
    if memory_dim is not None:
        return _compressed(model, integer("memory_dim", memory_dim), method, key)
    return _smallest(model, positive("max_kl_rate", max_kl_rate), method, key)


def _methods_for(model: Model) -> dict[str, Callable[[Any, int, np.random.Generator], Any]]:
    return METHODS[HMM if isinstance(model, HMM) else QuantumModel]


@lru_cache(maxsize=16)
def _compressed(model: Model, size: int, method: str, key: int) -> Any:
    if model.memory_dim <= size:
        return model
    entry = "compress", VERSION, model.fingerprint, size, method, key
    if method in SEARCHES:
        with suppress(ValueError, TypeError):
            tensor, initial = (array_from_json(each, "entry") for each in cache.fetch(entry))
            return type(model)(tensor, initial, model.alphabet)
    small = _methods_for(model)[method](model, size, np.random.default_rng(key))
    if method in SEARCHES:
        cache.store(entry, [array_to_json(small.tensor), array_to_json(small.initial)])
    return small


def _smallest(model: Model, bound: float, method: str, key: int) -> Any:
    """Double the size until it is enough, and then bisect."""

    def enough(size: int) -> bool:
        if size >= model.memory_dim:
            return True
        rate = kl_rate(model, _compressed(model, size, method, key))
        return rate + 2 * rate.standard_error <= bound

    low, high = 0, 1
    while not enough(high):
        low, high = high, min(2 * high, model.memory_dim)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return _compressed(model, high, method, key)
