"""Catalogue processes by name, such as ``renewal:32``."""

import difflib
import inspect
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.processes import continuous, random, textbook
from qcircsim.support.errors import InputError


def _renewal(period: float, *law: float) -> HMM:
    return textbook.renewal([period, *law] if law else period)


def _binary_markov_chain(p: float, *others: float) -> HMM:
    ones = np.array([p, *others])
    order = len(ones).bit_length() - 1
    if len(ones) != 2**order:
        raise InputError(
            "markov_chain needs P(1 | history) for each of 1, 2, 4, 8, ... histories, but got "
            f"{len(ones)} numbers."
        )
    return textbook.markov_chain(np.stack([1 - ones, ones], axis=1).reshape((2,) * (order + 1)))


def _seeded(build: Callable[..., Model]) -> Callable[..., Model]:
    """A name always stands for the same process, so its seed has a default."""
    return lambda memory_dim, symbols=2, seed=0: build(memory_dim, symbols, seed=seed)


CATALOGUE: dict[str, Callable[..., Model]] = {
    "renewal": _renewal,
    "biased_coin": textbook.biased_coin,
    "perturbed_coin": textbook.perturbed_coin,
    "golden_mean": textbook.golden_mean,
    "even": textbook.even,
    "nemo": textbook.nemo,
    "ising": textbook.ising,
    "markov_chain": _binary_markov_chain,
    "simple_nonunifilar_source": textbook.simple_nonunifilar_source,
    "resonance_fluorescence": continuous.resonance_fluorescence,
    "ion_channel": continuous.ion_channel,
    "random_hmm": _seeded(random.random_hmm),
    "random_unifilar": _seeded(random.random_unifilar),
    "random_quantum": _seeded(random.random_quantum),
}


def from_name(text: str) -> Model:
    """The process ``name`` or ``name:a,b,...``. Arguments are numbers, or ``key=number``."""
    name, _, arguments = text.partition(":")
    name = name.strip().lower().replace("-", "_")
    if name not in CATALOGUE:
        close = difflib.get_close_matches(name, CATALOGUE, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The names are {', '.join(CATALOGUE)}."
        raise InputError(f"{text!r} is neither a file nor a catalogue process. {hint}")
    pairs = [argument.rpartition("=") for argument in arguments.split(",") if arguments.strip()]
    positional = [_number(value, text) for key, _, value in pairs if not key]
    named = {key.strip(): _number(value, text) for key, _, value in pairs if key}
    signature = inspect.signature(CATALOGUE[name])
    try:
        signature.bind(*positional, **named)
    except TypeError as error:
        usage = f"{name}:{','.join(signature.parameters)}"
        raise InputError(f"{text!r} must have the form {usage}, but: {error}.") from None
    return CATALOGUE[name](*positional, **named)


def _number(value: str, text: str) -> int | float:
    try:
        if value.strip().lstrip("+-").isdecimal():
            return int(value)
        return float(Fraction(value)) if "/" in value else float(value)
    except (ValueError, ArithmeticError):
        raise InputError(
            f"The arguments in {text!r} must be numbers, but one is {value!r}."
        ) from None
