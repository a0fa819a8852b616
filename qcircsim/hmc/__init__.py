"""The density-matrix sampler: Hamiltonian Monte Carlo in the Fisher metric."""

from qcircsim.hmc.diagnostics import effective_sample_size
from qcircsim.hmc.mass import Walk
from qcircsim.hmc.moments import Moments
from qcircsim.hmc.samples import MixingWarning, Samples
from qcircsim.hmc.sampling import sample

__all__ = ["MixingWarning", "Moments", "Samples", "Walk", "effective_sample_size", "sample"]
