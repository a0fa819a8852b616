"""The step size and the duration of trajectories, and how each is learned."""

import math
from dataclasses import dataclass

import numpy as np

from qcircsim.support.arguments import Array

# In a quarter of its period, a standard normal forgets both x and x^2.
QUARTER_PERIOD = math.pi / 2
MIN_JITTER, MAX_JITTER = 0.2, 0.8
MAX_STEP = QUARTER_PERIOD * (1 + MIN_JITTER)
MAX_DETOUR = 1.6
MAX_HALVINGS = 8
MAX_HALVED_STEPS = 2**13
POWER_ITERATIONS = 20


@dataclass(frozen=True)
class Schedule:
    """How long trajectories last: ``duration``, times a random factor within 1 ± ``jitter``."""

    duration: float = QUARTER_PERIOD
    jitter: float = MIN_JITTER
    max_steps: int = 1024
    may_halve: bool = True

    def draw(self, step: float, rng: np.random.Generator) -> tuple[float, int, int]:
        """A step of at most ``step``, how many to take, and how often it may be halved."""
        time = self.duration * (1 + self.jitter * (2 * rng.random() - 1))
        steps = math.ceil(min(time / step, self.max_steps))
        halvings = min(MAX_HALVINGS, (MAX_HALVED_STEPS // steps).bit_length() - 1)
        return min(step, time / steps), steps, halvings * self.may_halve

    @classmethod
    def fit(cls, moves: Array, slopes: Array) -> "Schedule":
        """A quarter period of the slowest motion, from centered, whitened draws and gradients.

        Along any direction the restoring force gives a frequency, which for a Gaussian has no
        sampling noise. The more the frequencies differ, the more jitter it takes to avoid that
        some motion always comes full circle.
        """
        width, steepness = _spreads_along(_principal_axis(moves), moves, slopes)
        slowness = max(width, 1)
        fastness = max(_spreads_along(_principal_axis(slopes), moves, slopes)[1], 1)
        # A force that is not linear in the position means a curved path, which is longer.
        detour = np.clip((width * steepness) ** 2, 1, MAX_DETOUR)
        jitter = np.clip(slowness * fastness - 1, MIN_JITTER, MAX_JITTER)
        return cls(float(QUARTER_PERIOD * slowness * detour), float(jitter))


class StepSearch:
    """Nesterov's dual averaging of the log step, towards a mean acceptance probability."""

    def __init__(self, step: float, target: float) -> None:
        self.step = self.settled = step
        self._anchor, self._target = math.log(step), target
        self._shortfall, self._count = 0.0, 0

    def update(self, acceptance: float) -> None:
        self._count += 1
        self._shortfall += (self._target - acceptance - self._shortfall) / (self._count + 10)
        # Clipping the shortfall too keeps it from winding up while the step is at its maximum.
        gain = 10 * math.sqrt(self._count)
        self._shortfall = max(self._shortfall, (self._anchor - math.log(MAX_STEP)) / gain)
        self.step = math.exp(max(self._anchor - gain * self._shortfall, -300))
        self.settled *= (self.step / self.settled) ** self._count**-0.75


def _spreads_along(axis: Array, moves: Array, slopes: Array) -> tuple[float, float]:
    """Those of the position and the force. For a harmonic force they are 1 / omega and omega."""
    position, force = moves @ axis, slopes @ axis
    # Integration by parts makes this 1 at equilibrium, unless the density has a hard edge.
    virial = max(-np.mean(position * force), 0.25)
    return np.sqrt(np.mean(position**2) / virial), np.sqrt(np.mean(force**2) / virial)


def _principal_axis(rows: Array) -> Array:
    rows = rows / (np.abs(rows).max() or 1)
    axis = rows[np.linalg.norm(rows, axis=1).argmax()]
    for _ in range(POWER_ITERATIONS * bool(axis.any())):
        axis = (rows @ axis) @ rows
        axis /= np.linalg.norm(axis)
    return axis
