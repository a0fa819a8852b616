"""Every kind of backend gives shots of the model that `noisy_model` predicts for it."""

import numpy as np
import pytest
from qiskit.circuit import Delay
from qiskit.circuit.library import RZGate
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator, noise
from qiskit_aer.primitives import SamplerV2 as AerSampler
from qiskit_ibm_runtime import SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

import qcircsim as qs
from qcircsim import processes
from tests.fakes import device

MODEL = processes.random_unifilar(3, seed=4)


def own_noise(gates=("cz", "u")):
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.04, 2), gates[0])
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.01), gates[1])
    model.add_all_qubit_quantum_error(noise.pauli_error([("X", 0.05), ("I", 0.95)]), "reset")
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.05), "measure")
    model.add_all_qubit_readout_error([[0.99, 0.01], [0.08, 0.92]])
    return model


BACKENDS = {
    "IBM's sampler": lambda: SamplerV2(FakeManilaV2()),
    "Qiskit's sampler": lambda: BackendSamplerV2(
        backend=FakeManilaV2(), options={"seed_simulator": 1}
    ),
    "Aer's sampler": lambda: AerSampler(
        seed=1, options={"run_options": {"noise_model": own_noise()}}
    ),
    "Aer from a backend": lambda: AerSimulator.from_backend(FakeManilaV2()),
    "Aer with its noise": lambda: AerSimulator(
        noise_model=noise.NoiseModel.from_backend(FakeManilaV2())
    ),
    "Aer with own noise": lambda: AerSimulator(noise_model=own_noise(("cx", "sx"))),
}


@pytest.mark.parametrize("name", BACKENDS)
def test_shots_follow_the_prediction_and_not_the_ideal(name):
    step = qs.compile_for_device(MODEL, BACKENDS[name]())
    shots = qs.run(step, 6, shots=2000, seed=1, batch_size=1000).sequences
    assert qs.validate(qs.noisy_model(step), shots).p_value > 1e-3
    assert not qs.validate(MODEL, shots).passed
    assert not np.array_equal(shots[:1000], shots[1000:])


@pytest.mark.parametrize("form", ["static", "feed_forward"])
def test_the_prediction_agrees_with_aers_own_use_of_a_noise_model(form):
    simulator = AerSimulator(noise_model=own_noise(), method="statevector")
    step = qs.compile_for_device(MODEL, simulator, form=form)
    predicted = qs.noisy_model(step)
    assert predicted.memory_dim == 8  # A fourth level leaks in, and the reset is not exact.
    job = simulator.run(qs.build_circuit(step, 5), shots=6000, seed_simulator=1)
    assert qs.validate(predicted, qs.decode(job.result().get_counts(), MODEL, 5)).passed


def test_a_noise_model_of_a_device_brings_its_couplings_and_idle_noise():
    bare = qs.noisy_model(MODEL, BACKENDS["Aer with its noise"]())
    whole = qs.noisy_model(MODEL, SamplerV2(FakeManilaV2()))
    np.testing.assert_allclose(qs.probabilities(bare, 4), qs.probabilities(whole, 4))


def test_pairs_without_noise_are_not_taken_for_perfect_ones():
    model = noise.NoiseModel()
    for pair in [(3, 4), (5, 4)]:
        model.add_quantum_error(noise.depolarizing_error(0.02, 2), "cx", pair)
    assert {*qs.compile_for_device(MODEL, AerSimulator(noise_model=model)).qubits} == {3, 4, 5}


def test_noise_that_would_be_skipped_is_refused():
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 1), "h")
    with pytest.raises(qs.InputError, match="acts on h"):
        qs.run(MODEL, 3, backend=AerSimulator(noise_model=model))
    # A circuit that happens to need none of the noisy gates is no mistake.
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 2), "cz")
    qs.run(processes.biased_coin(), 3, backend=AerSimulator(noise_model=model))


def test_an_echo_is_chosen_where_the_memory_drifts():
    def drift(delay, qubits):
        return RZGate(8e-5 * delay.duration)

    simulator = AerSimulator.from_backend(FakeManilaV2())
    assert not qs.compile_for_device(MODEL, simulator).echo
    simulator.options.noise_model._custom_noise_passes.append(noise.LocalNoisePass(drift, Delay))
    echoed = qs.compile_for_device(MODEL, simulator)
    plain = qs.compile_for_device(MODEL, qs.Device.of(simulator, echo=False))
    errors = [
        abs(each.noisy_words(6) - qs.probabilities(MODEL, 6)).sum() for each in (echoed, plain)
    ]
    assert echoed.echo
    assert errors[0] < 0.8 * errors[1]


@pytest.mark.parametrize("steps", [4, 12])
def test_a_device_without_reset_runs_unrolled(steps):
    model, miami = processes.golden_mean(0.4), device("fake_miami")
    result = qs.run(model, steps, shots=2000 if steps == 4 else 30, backend=miami, seed=1)
    assert result.form == "unrolled"
    law = result.step.noisy_words(steps)
    marginals = [law.sum(axis=tuple({*range(steps)} - {step}))[1] for step in range(steps)]
    assert result.sequences.mean() == pytest.approx(
        np.mean(marginals), abs=4 / len(result.sequences) ** 0.5 / steps
    )
    assert qs.validate(model, result.sequences).impossible_rate > 0


def test_noise_free_samplers_and_backends():
    for backend, form in [
        (StatevectorSampler(seed=1), "unrolled"),
        (AerSampler(), "static"),
        (GenericBackendV2(5, noise_info=False, seed=1), "static"),
        ("aer", "static"),
    ]:
        result = qs.run(MODEL, 4, shots=2000, backend=backend, seed=1)
        assert result.form == form
        assert qs.validate(MODEL, result.sequences).passed


@pytest.mark.parametrize("backend", ["fez", "fake_nowhere", 3, [(0, 1)]])
def test_other_things_are_no_backends(backend):
    with pytest.raises(qs.InputError, match="backend must be"):
        qs.run(MODEL, 3, backend=backend)
