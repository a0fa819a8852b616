import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from qcircsim.studies import tuning
from tests.fakes import device

CLOCK = processes.renewal(8)


def small_step(form="static", backend="fake_fez"):
    small = qs.compress(qs.quantize(CLOCK), 4, method="spectral")
    return qs.compile_for_device(small, device(backend), form=form)


def error(step, steps=10):
    return (
        abs(qs.probabilities(qs.noisy_model(step), steps) - qs.probabilities(CLOCK, steps)).sum()
        / 2
    )


@pytest.mark.parametrize("form", ["static", "feed_forward"])
def test_the_gradient_is_that_of_finite_differences(form):
    step = qs.compile_for_device(
        processes.random_unifilar(2, 3, seed=1), device("fake_fez"), form=form
    )
    descent = tuning._Descent(step, tuning._two_windows(step.model, 3, 4), 3)
    direction = np.random.default_rng(1).standard_normal(len(descent.angles))
    up, down = (descent._loss(descent.angles + h * direction)[0] for h in (1e-7, -1e-7))
    assert descent._loss(descent.angles)[1] @ direction == pytest.approx(
        (up - down) / 2e-7, rel=1e-4
    )


@pytest.mark.parametrize("form", ["static", "feed_forward"])
def test_tuning_brings_the_noisy_shots_closer(form):
    step = small_step(form)
    tuned = qs.tune(step, CLOCK)
    assert error(tuned) < 0.6 * error(step)
    assert error(tuned, 14) < 0.8 * error(step, 14)
    assert (tuned.gate_counts[1], tuned.seconds) == (step.gate_counts[1], step.seconds)
    shots = qs.run(tuned, 8, shots=3000, seed=1).sequences
    assert qs.validate(qs.noisy_model(tuned), shots).passed
    assert not qs.validate(qs.noisy_model(step), shots).passed


def test_tuning_never_makes_an_exact_step_worse():
    model = processes.random_quantum(2, seed=1)
    tuned = qs.tune(qs.compile_for_device(model, "aer"), iterations=2)
    np.testing.assert_allclose(tuned.noisy_words(5), qs.probabilities(model, 5), atol=1e-10)


def test_labels_are_matched_by_name():
    flipped = qs.HMM(CLOCK.transitions[::-1], alphabet=[1, 0])
    assert error(qs.tune(small_step(), flipped, iterations=50)) < 0.1


def test_bad_requests():
    for arguments, options, cause in [
        ((CLOCK,), {}, "compile_for_device"),
        ((small_step("unrolled"),), {}, "unrolled"),
        ((small_step(), processes.random_hmm(2, 3, seed=1)), {}, "labels"),
        ((small_step(),), {"steps": 40}, "limit"),
    ]:
        with pytest.raises(qs.InputError, match=cause):
            qs.tune(*arguments, **options)
