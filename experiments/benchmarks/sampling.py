"""`sample` against Algorithm 4 in NumPy, batched over the shots."""

from functools import partial

import numpy as np

import qcircsim as qs
from experiments.benchmarks.harness import Table, side_by_side
from qcircsim.support.arguments import Array


def batched_numpy(model: qs.QuantumModel, steps: int, shots: int) -> Array:
    """One matrix product per step, with the shots on the contiguous axis. Two symbols only."""
    rng, size = np.random.default_rng(0), model.memory_dim
    weights, ensemble = model.ensemble()
    states = np.ascontiguousarray(ensemble[rng.choice(len(weights), shots, p=weights)].T)
    stack, out = model.operators.reshape(-1, size), np.empty((steps, shots), np.uint8)
    for step in range(steps):
        images = stack @ states
        zero = np.einsum("is,is->s", images[:size].conj(), images[:size]).real
        out[step] = ones = rng.random(shots) >= zero
        states = np.where(ones, images[size:], images[:size])
        states *= np.einsum("is,is->s", states.conj(), states).real ** -0.5
    return out.T


def main(*, quick: bool) -> None:
    steps, shots = (10, 200) if quick else (1000, 4000)
    table = Table(
        f"Sampling {shots:,} shots of {steps:,} steps, in million symbols per second",
        ["D", "Operators", "qcircsim", "Batched NumPy", "Ratio"],
    )
    for size in [4] if quick else [2, 4, 8, 16, 32]:
        for real in (True, False):
            model = qs.processes.random_quantum(size, real=real, seed=size)
            assert qs.validate(model, batched_numpy(model, 20, 500)).p_value > 1e-4
            qs.sample(model, 2, shots=100)
            ours, theirs = side_by_side(
                partial(qs.sample, model, steps, shots=shots),
                partial(batched_numpy, model, steps, shots),
            )
            millions = steps * shots / 1e6
            table.add(
                size,
                "real" if real else "complex",
                millions / ours,
                millions / theirs,
                theirs / ours,
            )
