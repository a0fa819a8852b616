"""How well quantum states can be told apart: relative entropy and Fisher information."""

from collections.abc import Iterable

import numpy as np
from scipy.special import xlogy

from qcircsim.dynamics.operators import (
    OperatorLike,
    as_density,
    as_matrix,
    check_hermitian,
    checked_state,
    dense,
    operator_list,
)
from qcircsim.linalg.matrices import dagger
from qcircsim.support.arguments import Array, choice
from qcircsim.support.errors import InputError

METRICS = ("sld", "bkm")
# Eigenvalues of a state below this are round-off.
EMPTY = 1e-14


def relative_entropy(state: OperatorLike, reference: OperatorLike) -> float:
    """tr rho (ln rho - ln sigma), in nats. It is ``inf`` if rho leaves the support of sigma."""
    weights, basis = _spectrum(state, "state")
    others, other_basis = _spectrum(reference, "reference", len(weights))
    overlaps = np.abs(dagger(other_basis) @ basis) ** 2 @ weights
    overlaps[(others == 0) & (overlaps < 10 * EMPTY)] = 0
    return max(float(xlogy(weights, weights).sum() - xlogy(overlaps, others).sum()), 0.0)


def fisher_matrix(
    state: OperatorLike, derivatives: Iterable[OperatorLike], *, metric: str = "sld"
) -> Array:
    """F_ab = sum_ij c(p_i, p_j) Re(d_a rho_ij conj d_b rho_ij), in the eigenbasis of rho.

    Args:
        state: A vector or a density matrix, rho.
        derivatives: The derivative of the density matrix by each parameter.
        metric: ``"sld"`` has c = 2 / (p + q), and bounds the variance of any estimate. ``"bkm"``
            has c = (ln p - ln q) / (p - q), and is the Hessian of `relative_entropy`. It is
            ``inf`` for a parameter that leaves the support of rho, and then ``nan`` beside it.
    """
    weights, basis = _spectrum(state, "state")
    tangents = _in_basis(derivatives, "derivatives", basis)
    for index, tangent in enumerate(tangents):
        if abs(trace := np.trace(tangent).real) > 1e-6 * max(np.abs(tangent).max(), 1e-3):
            raise InputError(
                f"derivatives[{index}] must have trace 0, but has {trace:.6g}. For the generators "
                "of a unitary family, use unitary_fisher_matrix."
            )
    return _inner_products(weights, tangents, metric)


def unitary_fisher_matrix(
    state: OperatorLike, generators: Iterable[OperatorLike], *, metric: str = "sld"
) -> Array:
    """The `fisher_matrix` of exp(-i sum theta_a H_a) rho exp(i sum theta_a H_a), at theta = 0."""
    weights, basis = _spectrum(state, "state")
    tangents = 1j * np.subtract.outer(weights, weights) * _in_basis(generators, "generators", basis)
    return _inner_products(weights, tangents, metric)


def _spectrum(state: OperatorLike, name: str, size: int | None = None) -> tuple[Array, Array]:
    weights, basis = np.linalg.eigh(as_density(checked_state(state, size, name)))
    return np.where(weights > EMPTY, weights, 0), basis


def _in_basis(operators: Iterable[OperatorLike], name: str, basis: Array) -> Array:
    matrices = []
    for index, value in enumerate(operator_list(operators, name)):
        matrices.append(dense(as_matrix(value, f"{name}[{index}]", len(basis))))
        check_hermitian(matrices[-1], f"{name}[{index}]", tolerance=1e-6)
    if not matrices:
        raise InputError(f"{name} must hold an operator for each parameter, but is empty.")
    return dagger(basis) @ np.array(matrices) @ basis


def _inner_products(weights: Array, tangents: Array, metric: str) -> Array:
    low, high = np.minimum.outer(weights, weights), np.maximum.outer(weights, weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        if choice("metric", metric, METRICS) == "sld":
            factors = np.where(high > 0, 2 / (low + high), 0)
        else:
            factors = np.where(high > low, np.log1p((high - low) / low) / (high - low), 1 / low)
    rows, infinite = tangents.reshape(len(tangents), -1), np.isinf(factors).ravel()
    matrix = (rows * np.where(infinite, 0, factors.ravel()) @ dagger(rows)).real
    leaves = np.abs(rows * infinite).max(axis=1) > 1e-9 * np.abs(rows).max(axis=1) + EMPTY
    matrix[np.logical_or.outer(leaves, leaves)] = np.nan
    matrix[leaves, leaves] = np.inf
    return matrix
