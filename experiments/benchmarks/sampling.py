"""`sample` against Algorithm 4 in NumPy, against hmmlearn, and against the machine's limit."""

import tracemalloc
from collections import deque
from functools import partial

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table, seconds, side_by_side
from qcircsim.support.arguments import Array


def batched_numpy(model: qs.QuantumModel, steps: int, shots: int) -> Array:
    """One matrix product per step, with the shots on the contiguous axis."""
    rng, size, count = np.random.default_rng(0), model.memory_dim, len(model.operators)
    weights, ensemble = model.ensemble()
    states = np.ascontiguousarray(ensemble[rng.choice(len(weights), shots, p=weights)].T)
    stack, out = model.operators.reshape(-1, size), np.empty((steps, shots), np.uint8)
    for step in range(steps):
        images = (stack @ states).reshape(count, size, shots)
        chances = np.einsum("kis,kis->ks", images[:-1].conj(), images[:-1]).real
        if count == 2:
            out[step] = ones = rng.random(shots) >= chances[0]
            states = np.where(ones, images[1], images[0])
        else:
            drawn = np.sum(chances.cumsum(axis=0) <= rng.random(shots), axis=0)
            out[step] = drawn // model.kraus_rank
            states = np.take_along_axis(images, drawn[None, None], axis=0)[0]
        states *= np.einsum("is,is->s", states.conj(), states).real ** -0.5
    return out.T


def numpy_loop(model: qs.QuantumModel, steps: int) -> list[bool]:
    """One shot of two symbols. The second operator is applied only when it is drawn."""
    (zero, one), state, out = model.operators, model.ensemble()[1][0], []
    for draw in np.random.default_rng(0).random(steps).tolist():
        image = zero.dot(state)
        chance = image.dot(image)
        out.append(draw >= chance)
        if draw >= chance:
            image = one.dot(state)
            chance = image.dot(image)
        state = image * chance**-0.5
    return out


def multiplications_per_second() -> float:
    matrix = np.random.default_rng(0).random((1024, 1024))
    return 1024**3 / min(seconds(partial(np.matmul, matrix, matrix)) for _ in range(5))


def many_shots(quick: bool) -> None:
    shots, peak = 200 if quick else 4000, multiplications_per_second()
    header = ["D", "Symbols", "Kraus rank", "Operators", "qcircsim", "NumPy", "Ratio", "Of GEMM, %"]
    table = Table(f"Sampling {shots:,} shots, in million symbols per second", header)
    binary = [(size, 2, 1, real) for size in (2, 4, 8, 16, 32, 128) for real in (True, False)]
    cases = [*binary, (4, 2, 4, False), (16, 2, 4, False), (4, 20, 1, False), (16, 20, 1, True)]
    for size, symbols, rank, real in cases[-4:-3] if quick else cases:
        model = qs.processes.random_quantum(size, symbols, kraus_rank=rank, real=real, seed=size)
        assert qs.validate(model, batched_numpy(model, 20, 500)).p_value > 1e-4
        qs.sample(model, 2, shots=100)
        steps = 10 if quick else max(100, 16_000 // (size * symbols * rank // 2))
        ours, theirs = side_by_side(
            partial(qs.sample, model, steps, shots=shots),
            partial(batched_numpy, model, steps, shots),
            rounds=3,
        )
        speed, work = steps * shots / ours, size**2 * (1 if real else 4) * np.log2(symbols * rank)
        rates = speed / 1e6, steps * shots / theirs / 1e6, theirs / ours
        kind = "real" if real else "complex"
        table.add(size, symbols, rank, kind, *rates, round(100 * speed * work / peak))


def long_sequences(quick: bool) -> None:
    header = ["Model", "Baseline", "qcircsim, ns", "Baseline, ns", "Ratio", "Peak MB"]
    length, short = (10**4, 100) if quick else (10**8, 10**5)
    table = Table(f"Streaming {length:,} symbols, per symbol. Baselines draw {short:,}", header)
    quantum = qs.processes.random_quantum(16, real=True, seed=0)
    rng = np.random.default_rng(0)
    hmm = qs.HMM.from_matrices(*(rng.dirichlet(np.ones(n), 8).T for n in (8, 4)))
    cases = [
        ("quantum, D = 16", quantum, "NumPy loop", partial(numpy_loop, quantum, short)),
        ("HMM, 8 states, 4 symbols", hmm, "hmmlearn", partial(qs.to_hmmlearn(hmm).sample, short)),
    ]
    for name, model, rival, baseline in cases:
        qs.sample(model, 2)
        theirs = seconds(baseline) / short
        tracemalloc.start()
        ours = seconds(partial(deque, qs.stream(model, length), 0)) / length
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        table.add(name, rival, 1e9 * ours, round(1e9 * theirs), round(theirs / ours), peak)


def main(*, quick: bool) -> None:
    many_shots(quick)
    long_sequences(quick)
