"""The compiled loop that multiplies out a template and differentiates it."""

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel
from qcircsim.synthesis.templates import CZ, RX, RY


@kernel
def propagate(
    slots: Array, memory_qubits: int, angles: Array, matrix: Array, slopes: Array
) -> None:
    """Apply the template to the rows of ``matrix``, in place.

    Unless ``slopes`` is empty, ``matrix`` is a unitary, and ``slopes[k]`` becomes the first
    columns of the product's derivative by angle k, with the product itself undone from the left.
    """
    size, width = matrix.shape
    columns = slopes.shape[2]
    bras, kets = np.empty_like(matrix), np.empty((size, columns), matrix.dtype)
    index = 0
    for slot in range(len(slots)):
        kind, qubit, other, depth, history = slots[slot]
        bit, known, value = (
            1 << qubit,
            ((1 << depth) - 1) << memory_qubits,
            history << memory_qubits,
        )
        if kind == CZ:
            both = bit | 1 << other
            for row in range(size):
                if row & (known | both) == value | both:
                    for i in range(width):
                        matrix[row, i] = -matrix[row, i]
            continue

        # The generator, -i/2 times the Pauli matrix, as its entries.
        g00, g01, g10, g11 = -0.5j, 0j, 0j, 0.5j
        if kind == RX:
            g00, g01, g10, g11 = 0j, -0.5j, -0.5j, 0j
        elif kind == RY:
            g00, g01, g10, g11 = 0j, -0.5 + 0j, 0.5 + 0j, 0j
        cosine, sine = np.cos(angles[index] / 2), 2 * np.sin(angles[index] / 2)
        u00, u01, u10, u11 = cosine + sine * g00, sine * g01, sine * g10, cosine + sine * g11
        count = 0
        for low in range(size):
            if low & (known | bit) != value:
                continue
            zero, one = matrix[low], matrix[low | bit]
            for i in range(width):
                zero[i], one[i] = u00 * zero[i] + u01 * one[i], u10 * zero[i] + u11 * one[i]
            if len(slopes):
                for i in range(width):
                    bras[count, i], bras[count + 1, i] = zero[i].conjugate(), one[i].conjugate()
                for i in range(columns):
                    kets[count, i] = g00 * zero[i] + g01 * one[i]
                    kets[count + 1, i] = g10 * zero[i] + g11 * one[i]
                count += 2
        if len(slopes):
            np.dot(bras[:count].T, kets[:count], slopes[index])
        index += 1
