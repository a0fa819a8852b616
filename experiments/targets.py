"""Densities to try the sampler on.

Each takes one position or many as rows, and uses only what NumPy and JAX have in common, so that a
peer can be given the very same function.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qcircsim.hmc import effective_sample_size
from qcircsim.support.arguments import Array


@dataclass(frozen=True)
class Gaussian:
    """Centered, with covariance ``factor factor^T``. If it is diagonal, both fields are vectors."""

    factor: Array
    inverse: Array

    @classmethod
    def ill_conditioned(cls, dim: int, condition: float, *, rotated: bool) -> "Gaussian":
        """The variances rise geometrically from 0.1."""
        widths = np.sqrt(np.geomspace(0.1, 0.1 * condition, dim))
        if not rotated:
            return cls(widths, 1 / widths)
        axes, _ = np.linalg.qr(np.random.default_rng(dim).standard_normal((dim, dim)))
        return cls(axes * widths, (axes / widths).T.copy())

    @property
    def dim(self) -> int:
        return len(self.factor)

    def kl_floor(self, draws: int) -> float:
        """The mean KL divergence of the moments of that many independent draws."""
        return self.dim * (self.dim + 3) / (4 * draws)

    def whiten(self, x: Array) -> Array:
        return x * self.inverse if self.inverse.ndim == 1 else x @ self.inverse.T

    def __call__(self, x: Array) -> tuple[Array, Array]:
        z = self.whiten(x)
        return -(z * z).sum(-1) / 2, -(
            z * self.inverse if self.inverse.ndim == 1 else z @ self.inverse
        )


@dataclass(frozen=True)
class StudentT:
    """Multivariate and centered, with a Gaussian's shape and ``degrees`` of freedom."""

    shape: Gaussian
    degrees: float

    @property
    def dim(self) -> int:
        return self.shape.dim

    def __call__(self, x: Array) -> tuple[Array, Array]:
        value, gradient = self.shape(x)
        spread, power = 1 - 2 * value / self.degrees, (self.degrees + self.dim) / 2
        return -power * _library(x).log(spread), gradient * (2 * power / self.degrees / spread)[
            ..., None
        ]


@dataclass(frozen=True)
class LogisticRegression:
    """The posterior of the weights, under independent normal priors of width 5."""

    signed_features: Array

    @classmethod
    def synthetic(cls, dim: int, rows: int) -> "LogisticRegression":
        """Features that are correlated, and whose scales span two decades."""
        rng = np.random.default_rng(dim)
        scales = np.geomspace(0.3, 30, dim)
        features = (rng.standard_normal((rows, dim)) + rng.standard_normal((rows, 1))) * scales
        logits = features @ (rng.standard_normal(dim) / scales / np.sqrt(dim))
        return cls(features * np.sign(logits + rng.logistic(size=rows))[:, None])

    @property
    def dim(self) -> int:
        return self.signed_features.shape[1]

    def __call__(self, x: Array) -> tuple[Array, Array]:
        library, margins = _library(x), x @ self.signed_features.T
        losses = library.logaddexp(0, -margins)
        gradient = library.exp(-margins - losses) @ self.signed_features - x / 25
        return -losses.sum(-1) - (x * x).sum(-1) / 50, gradient


@dataclass(frozen=True)
class Banana:
    """x ~ N(0, width^2) and y ~ N(bend (x^2 - width^2), 1)."""

    width: float = 10.0
    bend: float = 0.03
    dim: int = 2

    def __call__(self, point: Array) -> tuple[Array, Array]:
        x, y = point[..., 0], point[..., 1]
        offset = y - self.bend * (x * x - self.width**2)
        slopes = [2 * self.bend * x * offset - x / self.width**2, -offset]
        return -((x / self.width) ** 2 + offset**2) / 2, _library(point).stack(slopes, axis=-1)


@dataclass(frozen=True)
class Funnel:
    """Neal's: the first coordinate is v ~ N(0, 9), and the others are N(0, exp(v))."""

    dim: int = 10

    def __call__(self, point: Array) -> tuple[Array, Array]:
        library, v, x = _library(point), point[..., :1], point[..., 1:]
        pulls = x * library.exp(-v)
        tension, half = (x * pulls).sum(-1, keepdims=True) / 2, (self.dim - 1) / 2
        value = -v * v / 18 - half * v - tension
        return value[..., 0], library.concatenate([tension - v / 9 - half, -pulls], axis=-1)


def efficiency(draws: Array, gradients: int) -> tuple[float, float]:
    """The worst coordinate's effective draws per gradient, for its mean and for its variance."""
    squares = (draws - draws.mean(axis=(0, 1))) ** 2
    mean, variance = (effective_sample_size(each).min() / gradients for each in (draws, squares))
    return mean, variance


def _library(array: Array) -> Any:
    return array.__array_namespace__()
