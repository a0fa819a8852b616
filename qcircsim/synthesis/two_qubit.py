"""Exact two-qubit unitaries, on qubits 0 and 1.

Qiskit's decomposer rounds nearly degenerate matrices to special ones, with errors up to 2e-5.
"""

import numpy as np

from qcircsim.linalg.matrices import dagger
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, S, X, Z, cx, cz, rotation, single

# In this basis local gates are real, and XX, YY and ZZ are diagonal with these signs.
MAGIC = np.array([[1, 0, 0, 1j], [0, 1j, 1, 0], [0, 1j, -1, 0], [1, 0, 0, -1j]]) / np.sqrt(2)
SIGNS = np.array([[1, 1, -1, -1], [-1, 1, -1, 1], [1, -1, -1, 1]])
ZZ = np.array([1, -1, -1, 1])


def two_qubit_gates(unitary: Array) -> list[Gate]:
    """Three two-qubit gates, or two if that is exact."""
    magic = _in_magic_basis(unitary)
    right, squares = _real_eigenvectors(magic.T @ magic)
    # Pair the eigenvalues so that the YY term vanishes, if any pairing does.
    order = min(
        ([0, 1, 2, 3], [0, 2, 1, 3], [0, 1, 3, 2]),
        key=lambda order: abs(squares[order[0]] * squares[order[2]] - 1),
    )
    right, angles = right[:, order], np.angle(squares[order]) / 2
    right[:, 0] *= np.sign(np.linalg.det(right))
    angles[0] -= angles.sum()
    left = (magic @ right * np.exp(-1j * angles)).real
    xx, yy, zz = SIGNS @ angles / 4

    quarter_turns = round(yy / (np.pi / 2))
    if abs(yy - quarter_turns * np.pi / 2) < 2e-14:
        opening = [cx(0, 1), *[single(X, 0), single(Z, 1)] * (quarter_turns % 2)]
    else:
        opening = [single(dagger(S), 1), cx(0, 1), single(S, 1), single(S, 0)]
        opening += [rotation("x", 2 * yy, 0), cz(0, 1)]
    closing = [rotation("x", -2 * xx, 0), rotation("z", -2 * zz, 1), cx(0, 1)]
    return [*_local_gates(right.T), *opening, *closing, *_local_gates(left)]


def split_diagonal(unitary: Array) -> tuple[Array, Array]:
    """Write ``unitary`` as ``diag(phases) @ rest``, where ``rest`` needs two two-qubit gates."""
    magic = _in_magic_basis(unitary)

    def obstruction(turn: float) -> float:
        # The imaginary part of the trace, as a product, which stays accurate near degeneracy.
        turned = np.exp(0.5j * turn * SIGNS[2])[:, None] * magic
        a, b, c, _ = np.angle(np.linalg.eigvals(turned.T @ turned)) / 2
        return np.sin(a + b) * np.sin(a + c) * np.sin(b + c)

    # The obstruction is a sinusoid of the turn, so two values give its zero.
    turn = np.arctan2(-obstruction(0), obstruction(np.pi / 2))
    phases = np.exp(-0.5j * turn * ZZ)
    return phases, phases.conj()[:, None] * unitary


def _in_magic_basis(unitary: Array) -> Array:
    return dagger(MAGIC) @ unitary @ MAGIC / complex(np.linalg.det(unitary)) ** 0.25


def _real_eigenvectors(symmetric_unitary: Array) -> tuple[Array, Array]:
    """Diagonalize a real projection of the matrix that keeps its distinct eigenvalues apart."""
    angles = np.angle(np.linalg.eigvals(symmetric_unitary))
    blind = (angles[:, None] + angles)[np.triu_indices(4, 1)] / 2
    directions = np.linspace(0, np.pi, 13, endpoint=False)
    best = directions[np.abs(np.sin(directions[:, None] - blind)).min(axis=1).argmax()]
    vectors = np.linalg.eigh((np.exp(-1j * best) * symmetric_unitary).real)[1]
    return vectors, np.diagonal(vectors.T @ symmetric_unitary @ vectors)


def _local_gates(orthogonal: Array) -> list[Gate]:
    product = (MAGIC @ orthogonal @ dagger(MAGIC)).reshape(2, 2, 2, 2)
    high, _, low = np.linalg.svd(product.swapaxes(1, 2).reshape(4, 4))
    return [
        single(np.sqrt(2) * low[0].reshape(2, 2), 0),
        single(np.sqrt(2) * high[:, 0].reshape(2, 2), 1),
    ]
