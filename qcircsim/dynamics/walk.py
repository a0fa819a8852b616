"""Brownian motion on the unitary group, whose long-run law is the circular unitary ensemble."""

import numpy as np

from qcircsim.linalg.matrices import dagger, gaussian, hermitian_part
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator, integer, positive
from qcircsim.support.progress import progress
from qcircsim.support.threads import serial_blas


def circular_walk(
    dim: int, steps: int, *, dt: float = 0.01, count: int = 1, seed: Seed = None
) -> Array:
    """U <- U exp(i sqrt(dt) G) from U = 1, with a fresh GUE matrix G of E|G_ij|^2 = 1 / dim.

    The result has shape ``(count, steps + 1, dim, dim)``. As dt -> 0, E U = exp(-t / 2).
    """
    dim, steps, count = integer("dim", dim), integer("steps", steps, 0), integer("count", count)
    dt, rng = positive("dt", dt), generator(seed)
    limits.RESULT.check("The walk", count * (steps + 1) * dim**2)
    path = np.empty((count, steps + 1, dim, dim), complex)
    path[:, 0] = np.eye(dim)
    with serial_blas(), progress("Walking", steps) as report:
        for step in range(steps):
            path[:, step + 1] = path[:, step] @ walk_step((count, dim, dim), dt, rng)
            report(1)
    return path


def walk_step(shape: tuple[int, ...], dt: float, rng: np.random.Generator) -> Array:
    """exp(i sqrt(dt) G), or a stack of them."""
    angles, basis = np.linalg.eigh(hermitian_part(gaussian(shape, rng)) * np.sqrt(dt / shape[-1]))
    return (basis * np.exp(1j * angles)[..., None, :]) @ dagger(basis)
