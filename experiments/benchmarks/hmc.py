"""The sampler against NumPyro's NUTS, and against independent draws."""

import importlib.util
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from experiments.benchmarks.harness import Table
from experiments.targets import Banana, Gaussian, LogisticRegression, StudentT, efficiency
from qcircsim import hmc
from qcircsim.support.arguments import Array

# NumPyro runs with each of these, and is credited with its best.
NUTS_ACCEPTANCES = (0.6, 0.8)


class Run(NamedTuple):
    ess: float
    squares_ess: float
    warmup_gradients: int
    seconds: float

    @classmethod
    def of(cls, draws: Array, gradients: int, warmup_gradients: int, began: float) -> "Run":
        seconds = time.perf_counter() - began
        return cls(*efficiency(draws, gradients), warmup_gradients, seconds)


def ours(target: Any, draws: int) -> Run:
    began = time.perf_counter()
    result = hmc.sample(target, np.zeros(target.dim), draws=draws, seed=1)
    return Run.of(result.draws, result.gradients, result.warmup_gradients, began)


def nuts(target: Callable, dim: int, draws: int, acceptance: float) -> Run:
    """With a dense mass matrix, in double precision, and a warm-up long enough to learn it."""
    import jax
    from numpyro.infer import MCMC, NUTS

    began = time.perf_counter()
    with jax.enable_x64():
        kernel = NUTS(
            potential_fn=lambda x: -target(x)[0], dense_mass=True, target_accept_prob=acceptance
        )
        chain = MCMC(
            kernel, num_warmup=min(draws, 1000 + 10 * dim), num_samples=draws, progress_bar=False
        )
        options = {"init_params": np.zeros(dim), "extra_fields": ["num_steps"]}
        chain.warmup(jax.random.key(1), collect_warmup=True, **options)
        warmup_gradients = int(chain.get_extra_fields()["num_steps"].sum())
        chain.run(jax.random.key(2), **options)
        gradients = int(chain.get_extra_fields()["num_steps"].sum())
        return Run.of(np.array(chain.get_samples())[None], gradients, warmup_gradients, began)


def compare_with_nuts(quick: bool) -> None:
    draws, dims = (300, [10]) if quick else (10_000, [10, 50, 150])
    targets: dict[str, Any] = {
        f"Gaussian, D = {dim}": Gaussian.ill_conditioned(dim, 1e6, rotated=True) for dim in dims
    }
    if not quick:
        targets["Logistic regression, D = 25"] = LogisticRegression.synthetic(25, 500)
        targets["Student-t, D = 10"] = StudentT(Gaussian.ill_conditioned(10, 1e4, rotated=True), 8)
        targets["Banana"] = Banana()
    table = Table(
        f"The worst coordinate's effective draws per gradient, from {draws:,} draws",
        ["Target", "Sampler", "ESS(x)", "ESS(x²)", "Warm-up gradients", "Seconds"],
    )
    for name, target in targets.items():
        table.add(name, "qcircsim", *ours(target, draws))
        if not quick and importlib.util.find_spec("numpyro"):
            runs = [nuts(target, target.dim, draws, each) for each in NUTS_ACCEPTANCES]
            ess, squares_ess, warmup_gradients, seconds = zip(*runs, strict=True)
            best = max(ess), max(squares_ess), min(warmup_gradients), min(seconds)
            table.add("", "NumPyro", *best)


def compare_with_independent_draws(quick: bool) -> None:
    draws, dims = (300, [10]) if quick else (20_000, [10, 50, 150])
    table = Table(
        f"KL of {draws:,} draws, over the D (D + 3) / 4n of independent ones",
        ["Gaussian", *(f"D = {dim}" for dim in dims)],
    )
    for condition, rotated in [(1e65, False), (1e24, True)]:
        ratios = []
        for dim in dims:
            target = Gaussian.ill_conditioned(dim, condition, rotated=rotated)
            moments = hmc.sample(target, np.zeros(dim), draws=draws, seed=1).moments
            ratios.append(moments.kl_to_gaussian(0, target.factor) / target.kl_floor(draws))
        table.add(
            f"{'Rotated' if rotated else 'Diagonal'}, condition number {condition:g}", *ratios
        )


def main(*, quick: bool) -> None:
    with warnings.catch_warnings():
        if quick:
            warnings.simplefilter("ignore", hmc.MixingWarning)
        compare_with_independent_draws(quick)
        compare_with_nuts(quick)
