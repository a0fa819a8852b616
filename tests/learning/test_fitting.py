from functools import partial

import numpy as np
import pytest

import qcircsim as qs
from experiments.benchmarks.learning import perplexity_excess
from qcircsim import processes
from qcircsim.learning.search import Search

CLOCK = processes.renewal(4)
each_fit = pytest.mark.parametrize("fit", [qs.fit_quantum, qs.fit_classical])


@pytest.mark.parametrize(
    ("fit", "size", "least"),
    [
        (qs.fit_quantum, 2, 0.89),
        (qs.fit_quantum, 4, 0.99),
        (qs.fit_classical, 2, 0.755),
        (qs.fit_classical, 4, 0.99),
    ],
)
def test_a_clock_is_learned(fit, size, least):
    result = fit(qs.sample(CLOCK, 10_000, seed=20), size, seed=20)
    assert result.model.memory_dim == size
    assert result.model.starts_stationary
    assert len(result.learning_curve) == result.iterations + 1
    assert qs.predictive_bhattacharyya(CLOCK, result.model, 10) > least


def test_a_slow_clock_is_neither_missed_nor_overfitted():
    clock = processes.renewal(32)
    result = qs.fit_quantum(qs.sample(clock, 100_000, seed=20), 8, seed=20, kraus_rank=1)
    assert qs.kl_rate(clock, result.model) < 0.003


@pytest.mark.parametrize("rank", [1, 2])
def test_the_kraus_rank_is_the_cheapest_that_is_as_good(rank):
    source = processes.random_quantum(2, 6, kraus_rank=rank, seed=21)
    model = qs.fit_quantum(qs.sample(source, 60_000, seed=1), 2, seed=1).model
    assert model.kraus_rank == rank
    assert qs.kl_rate(source, model) < 0.003


@pytest.mark.parametrize("method", ["normalize", "cayley"])
def test_the_papers_rules_descend_to_the_same_optimum(method):
    data = qs.sample(CLOCK, 5000, seed=2)
    fit = partial(qs.fit_quantum, data, 2, seed=0, kraus_rank=1, regularization=0.1, restarts=1)
    result = fit(method=method, max_iterations=150)
    assert result.learning_curve[5] < result.learning_curve[0]
    assert result.learning_curve[-1] == pytest.approx(fit().learning_curve[-1], abs=1e-3)


def test_finite_strings_of_a_sparse_automaton():
    assert perplexity_excess(6, 5, 20_000, seed=20) < 0.3


@each_fit
def test_many_sequences_teach_the_start(fit):
    source = qs.condition(processes.perturbed_coin(0.2), [1])
    rows = qs.sample(source, 12, shots=3000, seed=3)
    model = fit([row[: 1 + n % 12] for n, row in enumerate(rows)], 2, seed=0).model
    assert qs.predict(model)[1] == pytest.approx(0.8, abs=0.03)


@each_fit
def test_the_smallest_size_that_is_as_good_is_picked(fit):
    result = fit(qs.sample(processes.golden_mean(), 20_000, seed=4), [1, 2, 3], seed=0, restarts=4)
    assert result.model.memory_dim == 2
    assert result.held_out == result.held_out_by_size[2]
    assert result.held_out == pytest.approx(2 / 3, abs=4 * result.held_out.standard_error)
    assert result.held_out_by_size[1] > 0.9


@each_fit
def test_noise_is_not_learned(fit):
    model = fit(np.random.default_rng(5).integers(3, size=300), 4, seed=0, restarts=4).model
    assert model.memory_dim == 4
    assert qs.kl_rate(qs.HMM(np.full((3, 1, 1), 1 / 3)), model, symbols=10**4) < 0.02


@each_fit
def test_labels_and_a_symbol_that_never_occurs(fit):
    words = np.array(["wet", "dry"])[qs.sample(CLOCK, 30_000, seed=6)[0]].tolist()
    assert fit(words, 1, seed=0).model.alphabet == ("dry", "wet")
    model = fit(words, 2, seed=0, alphabet=["wet", "hail", "dry"], restarts=2).model
    assert 0 < qs.predict(model, ["dry", "wet"])["hail"] < 1e-3
    assert np.isfinite(qs.log_likelihood(model, ["hail", "hail", "dry"]))
    assert fit([1, 2, 3] * 20, 1, seed=0).model.alphabet == (1, 2, 3)


@each_fit
def test_one_symbol(fit):
    assert qs.log_likelihood(fit("a" * 40, 2, seed=0).model, "aaa") == pytest.approx(0, abs=1e-9)


def test_state_emitting_fits_factorize():
    data = qs.sample(CLOCK, 30_000, seed=7)
    hmm = qs.fit_classical(data, 3, seed=0, state_emitting=True, restarts=2).model
    product = hmm.emission_matrix[:, None] * hmm.transition_matrix
    np.testing.assert_allclose(hmm.transitions, product, atol=1e-12)


@each_fit
def test_a_warm_start_is_honoured_and_a_limit_is_not_called_convergence(fit):
    source = processes.random_unifilar(4, seed=8)
    data = qs.sample(source, 30_000, seed=8)
    warm = fit(data, 4, seed=0, start=source, max_iterations=1)
    cold = fit(data, 4, seed=0, max_iterations=1, restarts=1)
    assert (cold.iterations, cold.stop_reason) == (1, "max_iterations")
    assert qs.kl_rate(source, warm.model) < 0.002 < qs.kl_rate(source, cold.model)


@each_fit
def test_the_result_depends_on_the_seed_alone(fit, monkeypatch):
    data, models = qs.sample(CLOCK, 30_000, seed=9), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        models.append(fit(data, 2, seed=1).model)
    assert models[0] == models[1]


@each_fit
def test_an_interruption_keeps_the_best_so_far(fit, monkeypatch):
    observe, calls = Search._observe, iter(range(10**6))

    def interrupted(self, candidate):
        observe(self, candidate)
        if next(calls) == 100:
            raise KeyboardInterrupt

    monkeypatch.setattr(Search, "_observe", interrupted)
    with pytest.raises(qs.FitInterrupted) as stopped:
        fit(qs.sample(CLOCK, 30_000, seed=9), 2, seed=0)
    assert stopped.value.result.stop_reason == "interrupted"
    assert qs.kl_rate(CLOCK, stopped.value.result.model) < 0.09


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "empty"),
        ("0101", {}, "at least 10 symbols"),
        ([0.5, 1.5] * 10, {}, "must be discrete"),
        ([0, None] * 10, {}, "None"),
        ("abc" * 10, {"alphabet": "ab"}, "'c' at step 2"),
        ("abc" * 10, {"end_symbol": "c"}, "must not occur"),
        ("01" * 10, {"memory_dim": 0}, "memory_dim"),
        ("01" * 10, {"memory_dim": 4000}, "the limit is"),
        ("01" * 10, {"restarts": 0}, "restarts"),
        ("01" * 10, {"start": CLOCK}, "at most 2 levels"),
        ("01" * 10, {"client": "localhost"}, "client must be"),
    ],
)
@each_fit
def test_bad_input(fit, data, options, message):
    with pytest.raises(qs.InputError, match=message):
        fit(data, **{"memory_dim": 2, **options})
