import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Kraus
from qiskit_aer.noise import thermal_relaxation_error

import qcircsim as qs
from qcircsim import processes
from tests.fakes import device


def brute_force(circuit, backend):
    """The law of the bits, by density matrices and the fake backend's own noise model."""
    noise, target = backend._get_noise_model_from_backend_v2(), backend.target

    def evolved(state, each, qubits):
        if each.name == "delay":
            times = target.qubit_properties[qubits[0]]
            error = thermal_relaxation_error(times.t1, times.t2, each.params[0] * target.dt)
        else:
            state = (
                state.reset(qubits)
                if each.name == "reset"
                else state.evolve(each.operation, qubits)
            )
            error = noise._local_quantum_errors.get(each.name, {}).get(tuple(qubits))
        return state if error is None else state.evolve(Kraus(error), qubits)

    states = {0: DensityMatrix.from_int(0, 2**circuit.num_qubits)}
    for each in circuit.data:
        qubits = [circuit.find_bit(qubit).index for qubit in each.qubits]
        mask = sum(1 << circuit.find_bit(bit).index for bit in each.clbits)
        later = {}
        for record, state in states.items():
            if each.name == "measure":
                confusion = noise._local_readout_errors[tuple(qubits)].probabilities
                for (true, seen), chance in np.ndenumerate(confusion):
                    part = chance * state.evolve(np.diag(np.eye(2)[true]), qubits)
                    key = record & ~mask | seen * mask
                    later[key] = later[key] + part if key in later else part
            elif each.name == "if_else":
                (body,), (_, value) = each.operation.blocks, each.operation.condition
                for inner in body.data if bool(record & mask) == value else ():
                    state = evolved(
                        state, inner, [qubits[body.find_bit(q).index] for q in inner.qubits]
                    )
                later[record] = state
            else:
                later[record] = evolved(state, each, qubits)
        states = later
    return np.array([states[record].trace().real for record in sorted(states)])


@pytest.mark.parametrize("form", ["static", "feed_forward", "unrolled"])
def test_the_prediction_is_that_of_density_matrices(form):
    backend = qs.get_backend("fake_manila")
    step = qs.compile_for_device(processes.random_quantum(2, seed=3), backend, form=form)
    circuit = qs.build_circuit(step, 2)
    wanted = brute_force(circuit, backend).reshape(2, 2).T
    np.testing.assert_allclose(step.noisy_words(2), wanted, atol=1e-10)
    np.testing.assert_allclose(
        qs.circuit_probabilities(circuit, backend=backend), wanted, atol=1e-10
    )
    if form == "unrolled":
        with pytest.raises(qs.InputError, match="unrolled"):
            qs.noisy_model(step)
    else:
        np.testing.assert_allclose(qs.probabilities(qs.noisy_model(step), 2), wanted, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "form"), [("fake_boston", "static"), ("fake_fez", "feed_forward")]
)
def test_noisy_shots_pass_against_the_noisy_model_only(name, form):
    model = processes.renewal(4)
    shots = qs.run(model, 6, shots=4000, backend=device(name), form=form, seed=1).sequences
    assert qs.validate(qs.noisy_model(model, device(name), form=form), shots).passed
    assert not qs.validate(model, shots).passed


def test_leaked_levels_and_invalid_codes_are_in_the_model():
    model = qs.HMM(processes.random_unifilar(3, 3, seed=1).transitions, alphabet="abc")
    noisy = qs.noisy_model(model, device("fake_fez"))
    assert (noisy.memory_dim, noisy.alphabet) == (4, ("a", "b", "c", "?3"))
    assert 1e-3 < qs.probabilities(noisy, 1)[3] < 0.1
    assert 0 < qs.kl_rate(model, noisy, symbols=5000) < 0.2
    assert qs.validate(noisy, qs.sample(noisy, 10, shots=10_000, seed=1)).passed


def test_the_memory_decays_while_another_qubit_is_read():
    manila, rounds = device("fake_manila"), 5
    circuit = QuantumCircuit(5, 1)
    circuit.x(0)
    for _ in range(rounds):
        circuit.barrier()
        circuit.measure(1, 0)
        circuit.reset(1)
    circuit.barrier()
    circuit.measure(0, 0)
    seconds = rounds * sum(manila.target[name][1,].duration for name in ("measure", "reset"))
    survival = np.exp(-seconds / manila.target.qubit_properties[0].t1)
    known = manila.backend.properties().qubit_property(0)
    up, down = known["prob_meas1_prep0"][0], known["prob_meas0_prep1"][0]
    assert qs.circuit_probabilities(circuit, backend=manila)[1] == pytest.approx(
        survival * (1 - down) + (1 - survival) * up, abs=1e-3
    )


def test_a_circuit_that_the_device_would_refuse_gets_no_prediction():
    foreign, nested = QuantumCircuit(5, 1), QuantumCircuit(5, 1)
    foreign.cx(0, 4)
    foreign.measure(0, 0)
    nested.measure(0, 0)
    with nested.if_test((0, 1)):
        nested.reset(0)
    for circuit, cause in [(foreign, "Transpile"), (nested, "only gates inside")]:
        with pytest.raises(qs.InputError, match=cause):
            qs.circuit_probabilities(circuit, backend=device("fake_manila"))
