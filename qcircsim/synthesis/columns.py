"""Fitting short circuits that take basis states to given states, on a layout's couplings."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qcircsim.linalg.least_squares import minimize
from qcircsim.linalg.matrices import bit_count, dagger
from qcircsim.support.arguments import Array
from qcircsim.support.threads import serial_blas
from qcircsim.synthesis.fit_kernels import propagate
from qcircsim.synthesis.fit_problem import NO_SLOPES
from qcircsim.synthesis.fitting import ACCEPTED_COST
from qcircsim.synthesis.gates import Gate, merged, two_qubit_count
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.templates import Template, random_angles, unitary_template

MAX_EQUATIONS = 256
MAX_LENGTHS = 6
ATTEMPTS = 3


def shortened(gates: list[Gate], columns: Array, layout: Layout) -> list[Gate]:
    """A fit with fewer two-qubit gates than ``gates``, or else those.

    Both take basis state j to ``columns[:, j]``, each up to a phase of its own.
    """
    levels, count = columns.shape
    qubits, equations = bit_count(levels), count * (2 * levels - count - 1)
    if equations > MAX_EQUATIONS or not layout.connects(qubits):
        return gates
    # A gate adds at most four parameters. The first layer's Rz only changes the phases.
    first = max(0, math.ceil((equations - 2 * qubits) / 4))
    for length in range(first, two_qubit_count(gates), 1 + first // 20)[:MAX_LENGTHS]:
        for attempt in range(ATTEMPTS):
            rng = np.random.default_rng([length, attempt])
            template = unitary_template(qubits, length, layout.edges_among(qubits), rng)
            start = np.concatenate([random_angles(template, rng), np.zeros(count)])
            with serial_blas():
                cost, point = minimize(_ColumnProblem(template, columns), start, 100)
            if cost < ACCEPTED_COST:
                return merged(template.unitary_gates(point[:-count]))
    return gates


@dataclass(frozen=True)
class _ColumnProblem:
    """C(angles) |j> = exp(i phase_j) column_j. A point is the angles, and then the phases."""

    template: Template
    columns: Array

    def residual(self, point: Array) -> Array:
        actual = np.eye(len(self.columns), self.columns.shape[1], dtype=complex)
        propagate(self.template.slots, 0, point, actual, NO_SLOPES)
        return actual - self._wanted(point)

    def linearized(self, point: Array) -> tuple[Array, Callable[[Array], Array]]:
        levels, count = self.columns.shape
        product = np.eye(levels, dtype=complex)
        slopes = np.zeros((len(point), levels, count), complex)
        propagate(self.template.slots, 0, point, product, slopes[:-count])
        undo = dagger(product)
        slopes[-count:] = -1j * undo @ self._wanted(point) * np.eye(count)[:, None]
        jacobian = slopes.reshape(len(point), -1).view(float)
        return jacobian, lambda residual: (undo @ residual).view(float).ravel()

    def moved(self, point: Array, step: Array) -> Array:
        return point + step

    def _wanted(self, point: Array) -> Array:
        return self.columns * np.exp(1j * point[-self.columns.shape[1] :])
