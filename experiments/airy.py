"""The Airy operator -u'' + x u on x > 0 with u(0) = 0, and a posterior for its spectrum."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.polynomial import legendre

from qcircsim.support.arguments import Array

# The 150th mode turns back at x = 79.3, and has fallen below round-off by this wall.
LENGTH = 95.0
BASIS_SIZE = 400


def airy_modes(count: int) -> tuple[Array, list[legendre.Legendre]]:
    """The lowest eigenvalues and unit eigenfunctions, by a Galerkin method.

    The basis P_k - P_(k+2) vanishes at both ends, and every matrix entry has a closed form.
    """
    degrees, half = np.arange(BASIS_SIZE + 2), LENGTH / 2
    basis = np.eye(len(degrees), BASIS_SIZE) - np.eye(len(degrees), BASIS_SIZE, -2)
    norms = 2 / (2 * degrees + 1)
    neighbours = np.diag(norms[:-1] * degrees[1:] / (2 * degrees[1:] + 1), 1)
    mass = basis.T * norms @ basis
    potential = half * (mass + basis.T @ (neighbours + neighbours.T) @ basis)
    energy = np.diag(4 * degrees[:-2] + 6) / half**2 + potential
    # Inverted, the pencil has the wanted modes as its largest, which are the accurate ones.
    _, vectors = scipy.linalg.eigh(
        mass, energy, subset_by_index=[BASIS_SIZE - count, BASIS_SIZE - 1]
    )
    vectors = vectors[:, ::-1]
    weights = np.vecdot(vectors, mass @ vectors, axis=0)
    values = np.vecdot(vectors, energy @ vectors, axis=0) / weights
    series = (basis @ vectors / np.sqrt(half * weights)).T
    modes = [legendre.Legendre(row, domain=[0, LENGTH]) for row in series]
    return values, [mode * np.sign(mode.deriv()(0)) for mode in modes]


@dataclass(frozen=True)
class SpectrumPosterior:
    """Of (s, c), given y_n = s lambda_n + c + noise and independent normal priors about 0.

    That is the spectrum of -u'' + (s^(3/2) x + c) u, so this infers a linear potential.
    """

    design: Array
    observed: Array
    noise: float = 0.05
    prior_width: float = 10.0

    @classmethod
    def simulated(cls, eigenvalues: Array, truth: Array) -> "SpectrumPosterior":
        design = np.column_stack([eigenvalues, np.ones_like(eigenvalues)])
        return cls(design, np.random.default_rng(0).normal(design @ truth, cls.noise))

    def __call__(self, theta: Array) -> tuple[float, Array]:
        misfit, offset = (
            (self.observed - self.design @ theta) / self.noise,
            theta / self.prior_width,
        )
        gradient = misfit @ self.design / self.noise - offset / self.prior_width
        return -(misfit @ misfit + offset @ offset) / 2, gradient

    def closed_form(self) -> tuple[Array, Array]:
        """The mean, and a factor of the covariance."""
        precision = self.design.T @ self.design / self.noise**2 + np.eye(2) / self.prior_width**2
        covariance = np.linalg.inv(precision)
        mean = covariance @ self.design.T @ self.observed / self.noise**2
        return mean, np.linalg.cholesky(covariance)
