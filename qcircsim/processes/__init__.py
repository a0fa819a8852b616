"""The catalogue of processes."""

from qcircsim.processes.continuous import ion_channel, resonance_fluorescence
from qcircsim.processes.names import CATALOGUE, from_name
from qcircsim.processes.random import random_hmm, random_quantum, random_unifilar
from qcircsim.processes.textbook import (
    biased_coin,
    even,
    golden_mean,
    ising,
    markov_chain,
    nemo,
    perturbed_coin,
    renewal,
    simple_nonunifilar_source,
)

__all__ = [
    "CATALOGUE",
    "biased_coin",
    "even",
    "from_name",
    "golden_mean",
    "ion_channel",
    "ising",
    "markov_chain",
    "nemo",
    "perturbed_coin",
    "random_hmm",
    "random_quantum",
    "random_unifilar",
    "renewal",
    "resonance_fluorescence",
    "simple_nonunifilar_source",
]
