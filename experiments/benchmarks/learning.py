"""Baum-Welch and the likelihood against hmmlearn, and how close default fits get to the truth."""

import logging
import tracemalloc
from functools import partial

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table, seconds, side_by_side
from qcircsim.learning.classical import ClassicalLearner
from qcircsim.learning.corpus import Corpus
from qcircsim.support.arguments import Array


def speed(length: int, cases: list[tuple[int, int]]) -> None:
    header = ["Symbols", "D", "EM step, ms", "Ratio", "log_likelihood, ms", "Ratio"]
    table = Table(f"One sequence of {length:,} symbols, and the ratio to hmmlearn", header)
    for symbols, size in cases:
        rng = np.random.default_rng(size)
        moves, emits = (rng.dirichlet(np.ones(n), size).T for n in (size, symbols))
        hmm = qs.HMM.from_matrices(moves, emits)
        data = qs.sample(hmm, length, seed=rng)[0]
        column = data.astype(int)[:, None]
        peer = qs.to_hmmlearn(hmm).set_params(implementation="scaling", n_iter=1)
        assert np.isclose(qs.log_likelihood(hmm, data), peer.score(column))
        point, corpus = (hmm.transitions, hmm.initial), Corpus([data], symbols)
        step = partial(ClassicalLearner(size).step, point, corpus, 0.3)
        step()
        times = side_by_side(
            step,
            partial(peer.fit, column),
            partial(qs.log_likelihood, hmm, data),
            partial(peer.score, column),
            rounds=3,
        )
        table.add(
            symbols, size, 1e3 * times[0], times[1] / times[0], 1e3 * times[2], times[3] / times[2]
        )


def memory(lengths: list[int]) -> None:
    table = Table("Peak memory of a fit at D = 4, in MB", ["Symbols", "Classical", "Quantum"])
    for length in lengths:
        data, peaks = qs.sample(qs.processes.renewal(4), length, seed=0), []
        for fit in (qs.fit_classical, partial(qs.fit_quantum, kraus_rank=1)):
            tracemalloc.start()
            fit(data, 4, seed=0, restarts=2, max_iterations=10)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        table.add(f"{length:,}", *peaks)


def random_automaton(states: int, symbols: int, rng: np.random.Generator) -> qs.HMM:
    """A sparse distribution over strings. Its last symbol ends a string and starts the next."""
    tensor = np.zeros((symbols + 1, states, states))
    for state in range(states):
        for symbol in rng.choice(symbols, max(2, symbols // 3), replace=False):
            targets = rng.choice(states, rng.integers(1, 4), replace=False)
            tensor[symbol, targets, state] = rng.exponential() * rng.dirichlet(
                np.ones(len(targets))
            )
    stop = rng.uniform(0.02, 0.25, states)
    tensor *= (1 - stop) / tensor.sum(axis=(0, 1))
    tensor[symbols, 0] = stop
    return qs.HMM(tensor, np.eye(states)[0])


def strings(automaton: qs.HMM, count: int, rng: np.random.Generator) -> list[Array]:
    stream = qs.sample(automaton, 60 * count, seed=rng)[0]
    ends = np.flatnonzero(stream == len(automaton.alphabet) - 1)[:count]
    return [each[:-1] for each in np.split(stream, ends + 1)[:-1]]


def perplexity_excess(states: int, symbols: int, count: int, seed: int) -> float:
    """PAutomaC's score of a fit, over that of the true model, in percent."""
    rng = np.random.default_rng(seed)
    truth = random_automaton(states, symbols, rng)
    training = strings(truth, count, rng)
    fit = qs.fit_classical(training, states, seed=seed, alphabet=range(symbols), end_symbol=symbols)
    tests = list(dict.fromkeys((*each.tolist(), symbols) for each in strings(truth, 20_000, rng)))
    true, fitted = (
        np.exp([each.sum() for each in qs.symbol_scores(model, tests[:1000])])
        for model in (truth, fit.model)
    )
    true, fitted = true / true.sum(), fitted / fitted.sum()
    return 100 * (2 ** (true @ np.log2(true / fitted)) - 1)


def quantum_gap(source: qs.HMM | qs.QuantumModel, length: int, size: int, seed: int) -> float:
    fit = qs.fit_quantum(qs.sample(source, length, seed=seed), size, seed=seed)
    return qs.kl_rate(source, fit.model)


def accuracy(quick: bool) -> None:
    table = Table("Default fits", ["Source", "Measure", "For each seed", "Seconds per fit"])

    def add(source: str, measure: str, trials: list[partial[float]]) -> None:
        found: list[float] = []
        spent = seconds(lambda: found.extend(trial() for trial in trials))
        table.add(source, measure, ", ".join(f"{x:.2g}" for x in found), spent / len(trials))

    seeds, scale = (range(1), 100) if quick else (range(10, 14), 1)
    clock, size = qs.processes.renewal(32), 2 if quick else 8
    trials = [partial(quantum_gap, clock, 100_000 // scale, size, seed) for seed in seeds]
    add(f"renewal(32) at D = {size}", "KL rate, nats", trials)
    sources = {seed: qs.processes.random_quantum(2, 6, seed=seed) for seed in seeds}
    trials = [partial(quantum_gap, sources[seed], 60_000 // scale, 2, seed) for seed in seeds]
    add("random quantum, D = 2, 6 symbols", "KL rate, nats", trials)
    for states, symbols in [(3, 3)] if quick else [(6, 5), (12, 8), (20, 5), (20, 13)]:
        trials = [partial(perplexity_excess, states, symbols, 20_000 // scale, s) for s in seeds]
        add(f"automaton, {states} states, {symbols} symbols", "excess perplexity, %", trials)


def main(*, quick: bool) -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    cases = [(symbols, size) for symbols in (2, 4, 20) for size in (2, 4, 8, 16, 32)]
    speed(2000 if quick else 10**6, cases[:1] if quick else cases)
    memory([2000] if quick else [10**6, 10**7])
    accuracy(quick)
