"""One short homodyne measurement.

In a step of length h, a noise operator leaves 0, 1 or 2 photons in a mode of the field, with the
Kraus operators A_n of a photon counter. Measuring that mode's quadrature x = dY / sqrt(h) instead
applies M(x) = sum_n He_n(x) A_n / sqrt(n!). This keeps states positive, and is of weak order 2.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qcircsim.dynamics.click_models import jump_expansion
from qcircsim.linalg.matrices import dagger
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

PHOTONS = 3


@dataclass(frozen=True, eq=False)
class Homodyne:
    """The Kraus operators ``[detected photons, lost photons, new, old]`` of one measurement."""

    channel: int
    length: float
    kraus: Array

    @classmethod
    def of(cls, channel: int, noise: Array, efficiency: float, length: float) -> "Homodyne":
        emitted = jump_expansion(-0.5 * dagger(noise) @ noise, [noise], length, order=2)
        kraus = np.zeros((PHOTONS, 1 if efficiency == 1 else PHOTONS, *noise.shape), complex)
        for seen, lost in np.ndindex(kraus.shape[:2]):
            if seen + lost < PHOTONS:
                chance = math.comb(seen + lost, seen) * efficiency**seen * (1 - efficiency) ** lost
                kraus[seen, lost] = np.sqrt(chance) * emitted[seen + lost]
        return cls(channel, length, kraus)

    def measure(self, states: Array, normals: Array, linear: bool) -> tuple[Array, Array]:
        """The new states and the increments dY, given standard normal draws.

        In the linear equation x is the draw itself, and the norm keeps its likelihood ratio.
        """
        apply = self._on_vectors if states.ndim == 2 else self._on_matrices
        quadratures = normals.copy()
        states = apply(states, quadratures, linear)
        return states, np.sqrt(self.length) * quadratures

    def _on_vectors(self, states: Array, draws: Array, linear: bool) -> Array:
        images = states @ self.kraus.reshape(-1, states.shape[1]).T
        return _collapse(images.reshape(len(states), PHOTONS, -1), draws, linear)

    def _on_matrices(self, states: Array, draws: Array, linear: bool) -> Array:
        count, size = states.shape[:2]
        fields = np.ascontiguousarray((states.reshape(count, -1) @ self._effects).real)
        amplitudes = _outcomes(fields.reshape(-1, PHOTONS, PHOTONS), draws, linear)
        stacks = (amplitudes @ self.kraus.reshape(PHOTONS, -1)).reshape(count, -1, size, size)
        return (stacks @ states[:, None] @ dagger(stacks)).sum(axis=1)

    @cached_property
    def _effects(self) -> Array:
        """The map from a density matrix to that of the detected field."""
        stacks = self.kraus.reshape(PHOTONS, -1, self.kraus.shape[-1])
        return (stacks.mT[:, None] @ stacks.conj()).reshape(PHOTONS**2, -1).T


@kernel
def _collapse(images: Array, draws: Array, linear: bool) -> Array:
    count, _, size = images.shape
    fields = np.empty((count, PHOTONS, PHOTONS))
    for row in range(count):
        for n in range(PHOTONS):
            for m in range(n + 1):
                overlap = 0.0
                for level in range(size):
                    overlap += (images[row, n, level] * images[row, m, level].conjugate()).real
                fields[row, n, m] = fields[row, m, n] = overlap
    amplitudes = _outcomes(fields, draws, linear)
    states = np.zeros((count, size), images.dtype)
    for row in range(count):
        for n in range(PHOTONS):
            for level in range(size):
                states[row, level] += amplitudes[row, n] * images[row, n, level]
    return states


@kernel
def _outcomes(fields: Array, draws: Array, linear: bool) -> Array:
    """Turn each normal draw into a quadrature x, and return the scaled coefficients of M(x).

    The density of x is the normal one times a quartic, sum_k c_k He_k(x).
    """
    amplitudes = np.empty((len(fields), PHOTONS))
    root = math.sqrt(2)
    for row in range(len(fields)):
        x, scale = draws[row], 1.0
        if not linear:
            total = fields[row, 0, 0] + fields[row, 1, 1] + fields[row, 2, 2]
            c1 = 2 * (fields[row, 0, 1] + root * fields[row, 1, 2]) / total
            c2 = (fields[row, 1, 1] + root * fields[row, 0, 2] + 2 * fields[row, 2, 2]) / total
            c3, c4 = root * fields[row, 1, 2] / total, fields[row, 2, 2] / (2 * total)
            x, likelihood = _quantile(x, c1, c2, c3, c4)
            scale = 1 / math.sqrt(likelihood * total)
        draws[row] = x
        amplitudes[row, 0], amplitudes[row, 1] = scale, scale * x
        amplitudes[row, 2] = scale * (x * x - 1) / root
    return amplitudes


@kernel
def _quantile(normal: float, c1: float, c2: float, c3: float, c4: float) -> tuple[float, float]:
    """The x whose rank under that density is that of ``normal``, and the quartic at x.

    This is Newton's method within a bracket. It works on the nearer tail, to keep its digits.
    """
    side = 1.0 if normal > 0 else -1.0
    tail = math.erfc(side * normal / math.sqrt(2)) / 2
    x, low, high = normal + c1 + (c2 - c1 * c1 / 2) * normal, -12.0, 12.0
    for _ in range(64):
        he2, he3, he4 = x * x - 1, x * (x * x - 3), x * x * (x * x - 6) + 3
        bell = math.exp(-x * x / 2) / math.sqrt(2 * math.pi)
        likelihood = 1 + c1 * x + c2 * he2 + c3 * he3 + c4 * he4
        excess = side * (tail - math.erfc(side * x / math.sqrt(2)) / 2)
        excess -= bell * (c1 + c2 * x + c3 * he2 + c4 * he3)
        if abs(excess) < 1e-9 * bell * likelihood:
            break
        low, high = (low, x) if excess > 0 else (x, high)
        guess = x - excess / (bell * likelihood)
        x = guess if low < guess < high else (low + high) / 2
    return x, likelihood
