"""Predictive compression against the paper's methods, and the cost of compressing at scale."""

import time
import tracemalloc
from statistics import geometric_mean

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table, seconds
from qcircsim.models.model import Model

FRESH_SEED = 1234


def sources(quick: bool) -> dict[str, qs.HMM]:
    clocks = {f"renewal({n})": qs.processes.renewal(n) for n in ([4] if quick else [4, 8, 16, 32])}
    shapes = [] if quick else [(12, 3), (16, 2), (20, 4), (24, 2)]
    return clocks | {
        f"unifilar, {states} states, {symbols} symbols": qs.processes.random_unifilar(
            states, symbols, seed=100 + states
        )
        for states, symbols in shapes
    }


def contest(process: qs.HMM, model: Model, size: int, rivals: list[str]) -> list[float]:
    """The best rival's KL rate on fresh samples, ours, their ratio, and our seconds."""

    def rate(method: str) -> float:
        return qs.kl_rate(process, qs.compress(model, size, method=method), seed=FRESH_SEED)

    spent = seconds(lambda: qs.compress(model, size))
    theirs, ours = min(map(rate, rivals)), rate("predictive")
    return [theirs, ours, theirs / ours, spent]


def accuracy(quick: bool) -> None:
    header = ["Algorithm 1", "Quantum", "Ratio", "s", "Algorithm 3 or 5", "Classical", "Ratio", "s"]
    table, rows = Table("KL rate in nats", ["Source", "D", *header]), []
    for name, process in sources(quick).items():
        exact = qs.quantize(qs.minimize(process))
        for size in (size for size in (2, 4, 8) if size < exact.memory_dim):
            quantum = contest(process, exact, size, ["spectral"])
            rows.append([size, *quantum, *contest(process, process, size, ["entropy", "spectral"])])
            table.add(name, *rows[-1])
    for label in [*sorted({row[0] for row in rows}), "all"]:
        ratios = np.array([row for row in rows if label in (row[0], "all")])[:, [3, 7]]
        means = [geometric_mean(filter(np.isfinite, each)) for each in ratios.T]
        table.add("geometric mean", label, "", "", means[0], "", "", "", means[1], "")


def scale(quick: bool) -> None:
    period, dense = (64, 16) if quick else (1024, 256)
    table = Table("Algorithm 1 at scale", ["Source", "To", "Seconds", "In eigh calls", "Peak MB"])
    matrix = np.random.default_rng(0).standard_normal((period, period))
    eigh = min(seconds(lambda: np.linalg.eigh(matrix + matrix.T)) for _ in range(3))
    cases = {
        f"renewal({period}), quantized": lambda: qs.quantize(qs.processes.renewal(period)),
        f"random unifilar, {dense} states, quantized": lambda: qs.quantize(
            qs.processes.random_unifilar(dense, seed=0)
        ),
        f"random complex, D = {dense}": lambda: qs.processes.random_quantum(dense, seed=0),
    }
    for name, make in cases.items():
        tracemalloc.start()
        began = time.perf_counter()
        qs.compress(make(), period // 16, method="spectral")
        spent, peak = time.perf_counter() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        table.add(name, period // 16, spent, spent / eigh, round(peak / 1e6))


def main(*, quick: bool) -> None:
    accuracy(quick)
    scale(quick)
