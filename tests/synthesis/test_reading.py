import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter
from qiskit.quantum_info import Operator

import qcircsim as qs
from qcircsim import processes
from qcircsim.synthesis import closed_form, routes
from qcircsim.synthesis.gates import rotation
from tests import reference
from tests.examples import each_small_model


@each_small_model
@pytest.mark.parametrize("form", ["static", "feed_forward", "unitary"])
def test_a_step_reads_back_as_its_model(make, form):
    model = make()
    step = qs.compile_step(model, form=form)
    for circuit in (step.circuit, qs.build_circuit(model, 1, form=form)):
        read = qs.read_step(circuit)
        np.testing.assert_allclose(qs.probabilities(read, 4), qs.probabilities(model, 4), atol=1e-9)
        if step.model.kraus_rank == 1:
            np.testing.assert_allclose(read.kraus, step.model.kraus, atol=1e-9)
            assert qs.divergence_rate(model, read) < 1e-9


def test_a_changed_step_reads_back_as_what_it_has_become():
    model = processes.random_quantum(3, seed=1)
    circuit = qs.build_circuit(model, 1)
    circuit.rx(0.4, 0)
    read = qs.read_step(circuit)
    assert read.memory_dim == 4
    assert qs.divergence_rate(model, read) > 1e-3


def test_a_users_ansatz():
    body = QuantumCircuit(3)
    body.ry(0.7, 0)
    body.crx(1.1, 0, 2)
    body.t(0)
    step = QuantumCircuit(3, 1).compose(body)
    step.barrier()
    step.measure(2, 0)
    step.reset(2)
    model = qs.read_step(step)
    unitary = Operator(body).data
    by_hand = qs.QuantumModel([unitary[:2, :2], unitary[4:6, :2]], [1, 0])
    assert model.memory_dim == 2
    np.testing.assert_allclose(
        qs.probabilities(model, 5), reference.enumerate_words(by_hand, 5), atol=1e-12
    )


def test_an_ansatz_that_resets_first_and_branches():
    step = QuantumCircuit(2, 1)
    step.reset(1)
    step.ry(2 * np.arcsin(np.sqrt(0.2)), 1)
    step.cx(0, 1)
    step.measure(1, 0)
    step.reset(0)
    with step.if_test((step.cregs[0], 0)) as otherwise:
        step.id(0)
    with otherwise:
        step.x(0)
    coin = qs.condition(processes.perturbed_coin(0.2), "0")
    np.testing.assert_allclose(
        qs.probabilities(qs.read_step(step), 4), qs.probabilities(coin, 4), atol=1e-12
    )


def test_what_cannot_be_read_is_refused():
    model = processes.random_quantum(4, seed=1)
    free = QuantumCircuit(1, 1)
    free.rx(Parameter("angle"), 0)
    free.measure(0, 0)
    for circuit, message in [
        (qs.build_circuit(model, 2), "one step"),
        (qs.build_circuit(model, 1, form="unrolled"), "unrolled"),
        (transpile(qs.build_circuit(model, 1), basis_gates=["rz", "sx", "cx"]), "rearranged"),
        (QuantumCircuit(1), "no measurement"),
        (free, "angle"),
        (model, "QuantumCircuit"),
    ]:
        with pytest.raises(qs.InputError, match=message):
            qs.read_step(circuit)


@pytest.mark.parametrize("size", [4, 32])
def test_a_step_that_is_slightly_wrong_is_never_returned(size, monkeypatch):
    def faulty(instrument, *, feed_forward):
        construction = closed_form.closed_form(instrument, feed_forward=feed_forward)
        construction.gates.insert(0, rotation("y", 1e-8, 0))
        return construction

    monkeypatch.setattr(routes, "closed_form", faulty)
    with pytest.raises(qs.ConvergenceError):
        qs.compile_step(processes.random_quantum(size, seed=77), effort="low")
