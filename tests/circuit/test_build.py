import numpy as np
import pytest
from qiskit import qasm3, qpy
from qiskit.quantum_info import Statevector, partial_trace

import qcircsim as qs
from qcircsim import processes
from qcircsim.models.quantization import as_quantum
from tests import reference
from tests.examples import SMALL, each_small_model

FORMS = ["static", "feed_forward", "unrolled", "unitary"]


@each_small_model
@pytest.mark.parametrize("form", FORMS)
def test_the_circuit_has_the_models_distribution(make, form):
    model = make()
    circuit = qs.build_circuit(model, 3, form=form)
    np.testing.assert_allclose(
        qs.circuit_probabilities(circuit), reference.enumerate_words(model, 3), rtol=0, atol=1e-9
    )
    allowed = {
        "static": {"reset"},
        "feed_forward": {"reset", "if_else"},
        "unitary": {"reset", "unitary"},
    }
    assert set(circuit.count_ops()) <= {"u", "cx", "cz", "measure", *allowed.get(form, ())}
    assert circuit.cregs[0].name == "symbols"


@pytest.mark.parametrize(
    "name", ["complex", "two Kraus, 3 symbols", "non-unifilar", "first-order chain"]
)
@pytest.mark.parametrize("form", ["static", "feed_forward"])
def test_an_independent_simulator_agrees(name, form):
    model = SMALL[name]()
    size = len(model.alphabet)
    table = reference.circuit_distribution(
        qs.build_circuit(model, 2, form=form), (size - 1).bit_length()
    )
    np.testing.assert_allclose(table[:size, :size], reference.enumerate_words(model, 2), atol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        processes.random_quantum(3, seed=1),
        processes.random_quantum(2, 4, seed=2),
        processes.renewal(16),
        processes.markov_chain(np.random.default_rng(0).dirichlet(np.ones(4), 4)),
    ],
    ids=["generic", "four symbols", "renewal", "chain"],
)
def test_the_unmeasured_unrolled_circuit_prepares_equation_9(model):
    model = as_quantum(model)
    circuit = qs.build_circuit(model, 2, form="unrolled", measure=False)
    memory, bits = (model.memory_dim - 1).bit_length(), len(model.alphabet).bit_length() - 1
    others = [
        qubit for qubit in range(circuit.num_qubits) if not memory <= qubit < memory + 2 * bits
    ]
    state = partial_trace(Statevector(circuit), others).data
    earliest_first = np.arange(len(state)).reshape(2**bits, 2**bits).T.ravel()
    np.testing.assert_allclose(
        state[np.ix_(earliest_first, earliest_first)],
        reference.coherent_output(model, 2),
        atol=1e-9,
    )


@pytest.mark.parametrize("name", ["complex", "two Kraus, 3 symbols", "renewal"])
@pytest.mark.parametrize("form", FORMS[:3])
def test_exported_circuits_load_and_are_exact(name, form, tmp_path):
    model = SMALL[name]()
    circuit, expected = qs.build_circuit(model, 3, form=form), qs.probabilities(model, 3)
    qs.export(circuit, tmp_path / "circuit.qasm")
    qs.export(circuit, tmp_path / "circuit.qpy")
    from_text = qasm3.load(tmp_path / "circuit.qasm")
    with (tmp_path / "circuit.qpy").open("rb") as file:
        (from_binary,) = qpy.load(file)
    np.testing.assert_allclose(
        qs.circuit_probabilities(from_text, symbols=len(expected)), expected, atol=1e-9
    )
    np.testing.assert_allclose(qs.circuit_probabilities(from_binary), expected, atol=1e-9)


def test_invalid_codes_are_not_dropped():
    circuit = qs.build_circuit(SMALL["one state"](), 1)
    circuit.x([0, 1])
    circuit.measure([0, 1], [0, 1])
    np.testing.assert_allclose(qs.circuit_probabilities(circuit), [0, 0, 0, 1], atol=1e-12)


def test_resources_are_what_one_more_step_adds():
    model = processes.random_quantum(4, 3, seed=3)
    one, two = (qs.build_circuit(model, steps).count_ops() for steps in (1, 2))
    added = {
        name: two.get(name, 0) - one.get(name, 0) for name in ("cx", "cz", "u", "measure", "reset")
    }
    cost = qs.resources(model)
    assert (cost.two_qubit_gates, cost.one_qubit_gates) == (added["cx"] + added["cz"], added["u"])
    assert (cost.qubits, cost.measurements, cost.resets) == (4, added["measure"], added["reset"])
    assert cost.depth == qs.compile_step(model).circuit.depth()
    assert cost.mixed_preparation_gates == one.get("cx", 0) + one["cz"] - cost.two_qubit_gates
    assert cost.preparation_gates == 1


def test_feed_forward_counts_only_the_worst_path():
    cost = qs.resources(processes.random_quantum(8, seed=1), form="feed_forward", effort="low")
    assert (cost.two_qubit_gates, cost.total_two_qubit_gates) == (7 + 19, 7 + 2 * 19)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"steps": 0}, "steps"),
        ({"steps": 10**9}, "limit"),
        ({"form": "dynamic"}, "form must be one of"),
        ({"effort": "max"}, "effort"),
        ({"measure": False}, "unrolled"),
        ({"backend": "ibm"}, "backend"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(qs.InputError, match=message):
        qs.build_circuit(processes.even(), **{"steps": 2} | arguments)
