import numpy as np
import pytest
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

import qcircsim as qs
from qcircsim import processes


def test_the_state_is_recovered_through_uneven_readout_errors():
    noise = NoiseModel()
    noise.add_readout_error([[0.97, 0.03], [0.15, 0.85]], [0])
    noise.add_readout_error([[0.9, 0.1], [0.02, 0.98]], [1])
    simulator = AerSimulator(noise_model=noise, method="statevector")
    model = processes.random_quantum(4, seed=1).starting_from([1, 0, 0, 0])
    step = qs.compile_for_device(model, simulator)
    tomography = qs.memory_tomography(step, 1)
    counts = simulator.run(tomography.circuits, shots=2000, seed_simulator=1).result().get_counts()
    found = tomography.estimate(counts)

    after = step.step.gauge @ model.kraus[:, 0, :, 0].T
    np.testing.assert_allclose(found.state, after @ after.conj().T, atol=0.05)
    with pytest.raises(qs.InputError, match="all 9 circuits"):
        tomography.estimate(counts[:8])
