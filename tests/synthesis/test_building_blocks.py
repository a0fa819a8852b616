import numpy as np
import pytest
import scipy.linalg
from qiskit import QuantumCircuit
from qiskit.circuit.library import CXGate, SwapGate, iSwapGate
from qiskit.quantum_info import Operator, random_statevector, random_unitary
from scipy.stats import unitary_group

from qcircsim import processes
from qcircsim.synthesis import templates
from qcircsim.synthesis.columns import shortened
from qcircsim.synthesis.conversion import Repeater
from qcircsim.synthesis.fit_problem import Point, StepProblem
from qcircsim.synthesis.gates import cz, two_qubit_count
from qcircsim.synthesis.instrument import Instrument
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.multiplexers import diagonal
from qcircsim.synthesis.routes import has_structure
from qcircsim.synthesis.simulation import apply_gates
from qcircsim.synthesis.states import controlled_prepare, prepare
from qcircsim.synthesis.unitaries import expand_blocks, unitary_blocks


def matrix_of(gates, qubits):
    circuit = QuantumCircuit(qubits)
    Repeater(gates, circuit).append()
    return Operator(circuit).data


def assert_equal_up_to_phase(actual, expected):
    phase = np.exp(1j * np.angle(np.vdot(expected, actual)))
    np.testing.assert_allclose(actual, phase * expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize(("qubits", "count"), [(1, 0), (2, 3), (3, 19), (4, 95)])
def test_random_unitaries(qubits, count):
    unitary = random_unitary(2**qubits, seed=qubits).data
    gates, _ = expand_blocks(unitary_blocks(unitary))
    assert_equal_up_to_phase(matrix_of(gates, qubits), unitary)
    assert two_qubit_count(gates) == count


@pytest.mark.parametrize("distance", [0, 1e-12, 1e-9, 1e-7, 1e-5, 1e-3])
@pytest.mark.parametrize(
    "special", [np.eye(4), CXGate(), SwapGate(), iSwapGate(), np.eye(8)[::-1], np.eye(16)]
)
def test_nearly_degenerate_unitaries_stay_exact(special, distance):
    special = np.asarray(special)
    noise = random_unitary(len(special), seed=1).data
    unitary = special @ scipy.linalg.expm(1j * distance * (noise + noise.conj().T))
    gates, _ = expand_blocks(unitary_blocks(unitary))
    assert_equal_up_to_phase(matrix_of(gates, len(special).bit_length() - 1), unitary)


@pytest.mark.parametrize("qubits", [1, 2, 3, 5])
def test_state_preparation(qubits):
    state = random_statevector(2**qubits, seed=qubits).data
    gates = prepare(state, range(qubits))
    assert_equal_up_to_phase(matrix_of(gates, qubits)[:, 0], state)
    assert two_qubit_count(gates) == 2**qubits - qubits - 1

    gates = controlled_prepare(state, range(qubits), qubits)
    matrix, size = matrix_of(gates, qubits + 1), 2**qubits
    assert_equal_up_to_phase(matrix[:size, :size], np.eye(size))
    assert_equal_up_to_phase(matrix[size:, size], state)
    assert two_qubit_count(gates) == 2 ** (qubits + 1) - 2 * qubits - 1


def test_a_diagonal_and_a_product_state():
    phases = np.random.default_rng(0).uniform(-4, 4, 8)
    assert_equal_up_to_phase(matrix_of(diagonal(phases, range(3)), 3), np.diag(np.exp(1j * phases)))
    assert two_qubit_count(prepare(np.kron([0.6, 0.8j], np.eye(4)[3]), range(3))) == 0


@pytest.mark.parametrize("feed_forward", [False, True])
def test_the_fits_jacobian_matches_finite_differences(feed_forward):
    instrument = Instrument.from_kraus(processes.random_quantum(3, 3, seed=0).kraus)
    rng, edges = np.random.default_rng(0), [(0, 1), (0, 2), (1, 2)]
    if feed_forward:
        template = templates.branching_template(instrument, 6, 2, edges, rng)
    else:
        template = templates.static_template(instrument, 6, [*edges, (2, 3)], rng)
    problem = StepProblem(template, instrument, rng.normal(size=(3, 3)))
    point = Point(
        templates.random_angles(template, rng), random_unitary(4, seed=0).data, rng.normal(size=4)
    )
    jacobian, coordinates = problem.linearized(point)
    direction = rng.normal(size=len(jacobian))
    ahead, behind = (
        coordinates(problem.residual(problem.moved(point, h * direction))) for h in (1e-6, -1e-6)
    )
    np.testing.assert_allclose((ahead - behind) / 2e-6, direction @ jacobian, atol=1e-7)


@pytest.mark.parametrize("count", [1, 3, 8])
def test_fitted_columns_are_exact_and_stay_on_the_line(count):
    columns = unitary_group.rvs(8, random_state=count)[:, :count]
    gates = shortened([cz(0, 1)] * 40, columns, Layout.line(3))
    overlaps = np.sum(columns.conj() * apply_gates(gates, np.eye(8, count)), axis=0)
    np.testing.assert_allclose(np.abs(overlaps), 1, atol=1e-12)
    pairs = [gate.qubits for gate in gates if gate.name == "cz"]
    assert len(pairs) <= 15
    assert {*pairs} <= {(0, 1), (1, 2)}


def test_a_memoryless_model_has_no_structure_to_use():
    coin = Instrument.from_kraus(np.array([0.6, 0.8]).reshape(2, 1, 1, 1))
    assert not has_structure(coin, "static")
