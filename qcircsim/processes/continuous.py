"""Processes in continuous time, observed in bins."""

import numpy as np

from qcircsim.dynamics.jump_process import JumpProcess
from qcircsim.dynamics.lindbladian import Lindbladian
from qcircsim.models.hmm import HMM
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import number, positive


def resonance_fluorescence(
    rabi: float = 2.0,
    decay: float = 1.0,
    dt: float = 0.25,
    *,
    detuning: float = 0.0,
    efficiency: float = 1.0,
    order: int | None = None,
    max_count: int | None = None,
) -> QuantumModel:
    """The photons from a driven two-level atom. Symbol 1 is a bin in which the detector clicked.

    H = (rabi / 2) sigma_y - detuning |e><e| and L = sqrt(decay) |g><e|, where level 0 is g. The
    drive's phase makes the model real at resonance, which makes its circuit smaller. The other
    arguments are those of `Lindbladian.discretize`.
    """
    drive = 0.5j * number("rabi", rabi)
    hamiltonian = [[0, -drive], [drive, -number("detuning", detuning)]]
    atom = Lindbladian(hamiltonian, [[[0, np.sqrt(positive("decay", decay))], [0, 0]]])
    return atom.discretize(dt, order=order, efficiency=efficiency, max_count=max_count)


def ion_channel(opening: float = 1.0, closing: float = 2.0, dt: float = 0.1) -> HMM:
    """A channel that opens and closes at these rates. Symbol 1 is a look that found it open."""
    rates = [[0, positive("closing", closing)], [positive("opening", opening), 0]]
    return JumpProcess(rates, states=["closed", "open"]).discretize(dt, labels=[0, 1])
