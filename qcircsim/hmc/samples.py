"""The sampler's result, and its verdict on itself."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qcircsim.hmc.diagnostics import Diagnostics, diagnose, r_hat_limits
from qcircsim.hmc.moments import Moments
from qcircsim.support.arguments import Array
from qcircsim.support.extras import optional

MIN_ESS_PER_CHAIN = 100
MIN_ENERGY_MIXING = 0.3
PRINTED_ROWS = 10


class MixingWarning(UserWarning):
    """The chains have not been shown to mix, so their draws may misrepresent the density."""


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Draws from a density, with the evidence for or against trusting them.

    Attributes:
        draws: Shape ``(chains, draws, dim)``.
        log_densities: At the draws, with shape ``(chains, draws)``, like the next two.
        energies: The Hamiltonian at the draws.
        diverged: How many trajectories diverged on the way to each draw.
        moments: Of every iteration, including those that ``thin`` drops.
        energy_mixing: For each chain, the mean squared change of the energy over its variance.
        gradients: The evaluations of the density after warm-up, of all chains together.
        warmup_gradients: Those before.
        step_size: The longest leapfrog step, in the metric's units.
        duration: The mean time of a trajectory, which is pi / 2 for a Gaussian.
    """

    draws: Array
    log_densities: Array
    energies: Array
    diverged: Array
    moments: Moments
    energy_mixing: Array
    gradients: int
    warmup_gradients: int
    step_size: float
    duration: float

    @property
    def divergences(self) -> int:
        return int(self.diverged.sum())

    @property
    def r_hat(self) -> Array:
        """For each coordinate, the rank-normalized split R-hat."""
        return self._diagnostics.r_hat

    @property
    def ess(self) -> Array:
        """For each coordinate, the effective sample size of the bulk."""
        return self._diagnostics.ess

    @property
    def tail_ess(self) -> Array:
        """For each coordinate, the smaller effective sample size of the 5% and 95% quantiles."""
        return self._diagnostics.tail_ess

    @property
    def standard_error(self) -> Array:
        """For each coordinate, the sampling error of the mean of ``draws``."""
        return self._diagnostics.standard_error

    @property
    def converged(self) -> bool:
        """Whether every check passes. None can see a mode that no chain came near."""
        return not self.problems

    @cached_property
    def problems(self) -> tuple[str, ...]:
        """Each check that fails, in words."""
        chains, _, dim = self.draws.shape
        # The log density often mixes more slowly than any one coordinate.
        r_hat, ess, tail_ess, _ = np.hstack(
            [self._diagnostics, diagnose(self.log_densities[..., None])]
        )
        sizes, names = np.fmin(ess, tail_ess), [*(f"x[{i}]" for i in range(dim)), "the log density"]
        if np.isnan(r_hat[:dim]).any():
            return ("The draws are too few, or change too rarely, to tell whether they mix.",)
        found = []
        if self.divergences:
            found.append(
                f"{self.divergences:,} trajectories diverged, at a hard edge or a narrow neck of "
                "the density. Use unbounded, non-centered parameters."
            )
        limits = r_hat_limits(chains, sizes)
        if r_hat[worst := np.nanargmax(r_hat - limits)] > limits[worst]:
            found.append(
                f"R-hat of {names[worst]} is {r_hat[worst]:.3f}, above {limits[worst]:.3f}: the "
                "chains, or their halves, disagree."
            )
        if sizes[worst := np.nanargmin(sizes)] < (needed := MIN_ESS_PER_CHAIN * min(chains, 4)):
            found.append(
                f"The effective sample size of {names[worst]} is {sizes[worst]:.0f}, below "
                f"{needed}. Take more draws."
            )
        if (mixing := self.energy_mixing.min()) < MIN_ENERGY_MIXING:
            found.append(
                f"The energy mixes slowly (E-BFMI {mixing:.2f}, below {MIN_ENERGY_MIXING}), as in "
                "a funnel or a heavy tail, whose far end may be missing. Reparametrize it."
            )
        return tuple(found)

    def to_arviz(self, name: str = "x") -> Any:
        """An ``arviz.InferenceData`` whose posterior has the one variable ``name``."""
        arviz = optional("arviz", "arviz")
        stats = {"lp": self.log_densities, "energy": self.energies, "diverging": self.diverged > 0}
        return arviz.from_dict(posterior={name: self.draws}, sample_stats=stats)

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return diagnose(self.draws)

    def __repr__(self) -> str:
        chains, length, dim = self.draws.shape
        lines = [
            f"{chains} x {length:,} draws in {dim} dimensions, from {self.gradients:,} gradients "
            f"and {self.warmup_gradients:,} in warm-up",
            f"{'':8}{'mean':>11}{'sd':>11}{'ESS':>9}{'tail ESS':>9}{'R-hat':>7}",
        ]
        columns = (
            self.moments.mean,
            np.sqrt(self.moments.variance),
            self.ess,
            self.tail_ess,
            self.r_hat,
        )
        for index, row in enumerate(np.transpose(columns)[:PRINTED_ROWS]):
            lines.append("{:8}{:11.3g}{:11.3g}{:9.0f}{:9.0f}{:7.3f}".format(f"x[{index}]", *row))
        if dim > PRINTED_ROWS:
            lines.append(f"and {dim - PRINTED_ROWS} more")
        if self.problems:
            return "\n".join([*lines, "NOT CONVERGED", *self.problems])
        verdict = (
            "Converged: every check passes. A distant mode shows only if a chain starts near it."
        )
        return "\n".join([*lines, verdict])
