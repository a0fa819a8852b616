from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap, InstructionProperties
from qiskit_ibm_runtime.utils.utils import is_isa_circuit

import qcircsim as qs
from qcircsim import processes
from qcircsim.circuit import device_compiler
from qcircsim.circuit.export import to_qasm
from qcircsim.circuit.preparation import with_cheaper_start
from tests.fakes import device

MODELS = {
    "memoryless": processes.biased_coin(0.3),
    "chain": processes.perturbed_coin(0.2),
    "three symbols": processes.random_unifilar(3, 3, seed=1),
    "hidden outcomes": processes.random_hmm(2, seed=1),
    "renewal": processes.renewal(8),
}


def assert_runs_exactly(step, model, steps=3):
    circuit = qs.build_circuit(step, steps)
    assert is_isa_circuit(circuit, step.device.target) == ""
    np.testing.assert_allclose(
        qs.circuit_probabilities(circuit), qs.probabilities(model, steps), rtol=0, atol=1e-10
    )
    return circuit


@pytest.mark.parametrize("form", ["static", "feed_forward", "unrolled"])
@pytest.mark.parametrize("name", MODELS)
def test_without_noise_a_device_circuit_is_exact(name, form):
    effort = "low" if name == "renewal" else "default"
    step = qs.compile_for_device(MODELS[name], device("fake_boston"), form=form, effort=effort)
    assert_runs_exactly(step, MODELS[name])


@pytest.mark.parametrize("name", ["fake_fez", "fake_sherbrooke", "fake_lima", "fake_miami"])
def test_other_families_of_devices(name):
    model = processes.random_quantum(3, seed=2)
    step = qs.compile_for_device(
        model, qs.Device.of(name, echo=True), form="feed_forward" if name == "fake_fez" else None
    )
    assert step.form == {"fake_miami": "unrolled", "fake_fez": "feed_forward"}.get(name, "static")
    assert_runs_exactly(step, model)


@pytest.mark.parametrize("gates", [["r", "cz"], ["rx", "rz", "rzz"], ["u", "iswap"]])
def test_other_instruction_sets(gates):
    backend = GenericBackendV2(4, gates, coupling_map=[[1, 0], [1, 2], [3, 2]], seed=1)
    model = processes.random_quantum(4, seed=2)
    assert_runs_exactly(qs.compile_for_device(model, backend), model)


def test_a_structured_step_gets_couplings_of_its_own_shape():
    counted = qs.resources(processes.renewal(8), backend=device("fake_boston"), effort="low")
    assert counted.two_qubit_gates == qs.resources(processes.renewal(8)).two_qubit_gates == 10
    assert 3.3e-6 < counted.seconds < 6e-6


@pytest.mark.parametrize("form", ["static", "unrolled"])
def test_a_large_clock_starts_from_a_pure_state_with_the_same_output(form):
    clock = processes.renewal(np.arange(1, 13) / 78)
    step = qs.compile_for_device(
        clock, device("fake_miami" if form == "unrolled" else "fake_fez"), effort="low"
    )
    assert step.gate_counts[0] < 60
    assert_runs_exactly(step, clock, steps=2)
    np.testing.assert_allclose(
        qs.probabilities(with_cheaper_start(step.step).model, 14),
        qs.probabilities(clock, 14),
        atol=1e-10,
    )


def test_other_mixtures_are_prepared_as_they_are():
    step = qs.compile_step(processes.random_unifilar(12, seed=1), effort="low")
    assert with_cheaper_start(step) is step


def test_bad_qubits_and_dead_pairs_are_avoided():
    backend = GenericBackendV2(8, ["rz", "sx", "cz"], coupling_map=CouplingMap.from_line(8), seed=3)
    backend.target.update_instruction_properties("measure", (7,), InstructionProperties(1e-6, 0.4))
    for pair in [(0, 1), (1, 0), (2, 3), (3, 2), (4, 5), (5, 4), (5, 6), (6, 5)]:
        error = 1 if 5 in pair else 0.2
        backend.target.update_instruction_properties("cz", pair, InstructionProperties(1e-7, error))
    qubits = qs.compile_for_device(processes.random_quantum(2, seed=1), backend).qubits
    assert qubits in [(1, 2), (2, 1), (3, 4), (4, 3), (7, 6)]
    with pytest.raises(qs.InputError, match="working qubits"):
        qs.compile_for_device(processes.renewal(32), backend, effort="low")


def test_the_faster_readout_is_used_where_it_can_run():
    def instructions(backend):
        return qs.build_circuit(processes.even(), 2, backend=backend)

    fast = instructions(device("fake_boston"))
    assert {"measure_2", "reset_2"} <= {*fast.count_ops()}
    with pytest.raises(qs.InputError, match="fast_readout"):
        to_qasm(fast)
    plain = instructions(qs.Device.of("fake_boston", fast_readout=False))
    np.testing.assert_allclose(
        qs.circuit_probabilities(qasm3.loads(to_qasm(plain))),
        qs.circuit_probabilities(fast),
        atol=1e-12,
    )


@pytest.mark.parametrize("echo", [False, True])
def test_qiskit_finds_no_gap_in_the_schedule(echo):
    fake = qs.get_backend("fake_manila")
    step = qs.compile_for_device(processes.random_quantum(4, seed=1), qs.Device.of(fake, echo=echo))
    circuit = qs.build_circuit(step, 3)
    busy = Counter()
    for each in circuit.data:
        qubits = tuple(circuit.find_bit(qubit).index for qubit in each.qubits)
        length = (
            each.params[0]
            if each.name == "delay"
            else round(fake.target[each.name][qubits].duration / fake.dt)
        )
        assert length % fake.target.pulse_alignment == 0
        busy.update(dict.fromkeys(qubits, length))
    assert {*busy.values()} == {circuit.estimate_duration(fake.target, "dt")}
    assert ("x" in circuit.count_ops()) >= echo


def test_parking_lowers_the_error(monkeypatch):
    def error():
        model = qs.compress(qs.quantize(processes.renewal(8)), 4, method="spectral")
        step = qs.compile_for_device(model, device("fake_fez"))
        return abs(step.noisy_words(10) - qs.probabilities(model, 10)).sum()

    parked = error()
    monkeypatch.setattr(device_compiler, "parked", lambda step: (step, []))
    assert parked < 0.9 * error()


def test_a_step_on_a_device_can_be_read_back():
    model = processes.random_quantum(4, seed=1)
    circuit = qs.build_circuit(model, 1, backend=device("fake_boston"), form="feed_forward")
    assert qs.fidelity(model, qs.read_step(circuit), 5) == pytest.approx(1)


def test_a_compiled_step_keeps_its_gates():
    model = processes.random_quantum(4, seed=1)
    given = qs.compile_step(model, backend=[(0, 1), (1, 2)], effort="low")
    step = qs.compile_for_device(given, device("fake_manila"))
    assert step.gate_counts[1] == qs.resources(given).two_qubit_gates > 8
    assert_runs_exactly(step, model)
    with pytest.raises(qs.InputError, match="couplings"):
        qs.compile_for_device(qs.compile_step(processes.random_quantum(4, seed=1)), "fake_manila")


def test_what_a_device_cannot_do_is_refused():
    model, manila = processes.random_quantum(2, seed=1), device("fake_manila")
    qs.build_circuit(model, 2400, backend=manila, form="feed_forward")
    with pytest.raises(qs.InputError, match="2,401 one-bit broadcasts"):
        qs.build_circuit(model, 2401, backend=manila, form="feed_forward")
    with pytest.raises(qs.InputError, match="limit is 32"):
        qs.noisy_model(processes.renewal(64), manila)
    with pytest.raises(qs.InputError, match="qubits in a line"):
        qs.build_circuit(model, 9, backend=manila, form="unrolled")
    with pytest.raises(qs.InputError, match="no if_else"):
        qs.build_circuit(model, 2, backend=GenericBackendV2(3), form="feed_forward")
    with pytest.raises(qs.InputError, match="those of the compiled step"):
        qs.run(qs.compile_for_device(model, manila), 2, backend="fake_lima")


def test_large_requests_are_split_evenly():
    step = qs.compile_for_device(processes.even(), qs.Device.of(qs.get_backend("fake_fez")))
    step = qs.compile_for_device(processes.even(), replace(step.device, simulated=False))
    plan = qs.plan_run(step, 2, shots=25_000_001)
    assert plan.jobs == (8_333_334, 8_333_334, 8_333_333)
    assert plan.seconds == pytest.approx(25e6 * (250e-6 + 3 * step.seconds), rel=0.02)
    assert max(qs.plan_run(step, 1000, shots=1_000_000).jobs) * 1000 * step.seconds < 3600
