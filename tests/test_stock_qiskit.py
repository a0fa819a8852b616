from dataclasses import replace

import numpy as np
from qiskit.transpiler import Target

import qcircsim as qs
from experiments.benchmarks.hardware import countdown_form
from experiments.stock_qiskit import stock_words
from qcircsim.devices.noise import CalibratedNoise


def test_the_baseline_is_exact_without_noise():
    clean = replace(qs.Device.of("fake_manila"), noise=CalibratedNoise(Target()))
    (law,) = stock_words([countdown_form(4)], clean, 5, seeds=1)
    np.testing.assert_allclose(law, qs.probabilities(qs.processes.renewal(4), 5), atol=1e-6)
