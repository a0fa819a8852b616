"""Hamiltonian Monte Carlo whose mass matrix is a density matrix in the Fisher metric."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.hmc.density import Density, ValueAndGradient
from qcircsim.hmc.mass import Walk
from qcircsim.hmc.metric import Metric
from qcircsim.hmc.moments import MomentStream
from qcircsim.hmc.samples import MixingWarning, Samples
from qcircsim.hmc.warmup import Chains, Warmup
from qcircsim.models import checks
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, choice, generator, integer, number
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.support.tasks import Client
from qcircsim.support.threads import serial_blas

METRICS = ("auto", "dense", "diagonal")
MAX_AUTO_DENSE_DIM = 1000


def sample(
    value_and_gradient: ValueAndGradient,
    initial: ArrayLike,
    *,
    draws: int = 1000,
    chains: int = 1,
    seed: Seed = None,
    metric: str = "auto",
    walk: Walk | None = None,
    warmup: int = 1000,
    thin: int = 1,
    target_acceptance: float = 0.85,
    vectorized: bool = False,
    client: Client = None,
) -> Samples:
    """Draw from a density. If the chains have not mixed, this warns and the result says why.

    Args:
        value_and_gradient: From a vector to its log density, up to a constant, and the gradient.
        initial: A starting point, or one for each chain as rows. Starts that lie far apart let
            R-hat notice separate modes.
        draws: The number of draws to keep from each chain.
        chains: The number of chains. They share their warm-up.
        seed: An integer or a generator.
        metric: ``"dense"`` learns correlations, and ``"diagonal"`` only scales, which is cheaper
            in many dimensions. ``"auto"`` tries dense up to 1,000, and keeps it if it helps.
        walk: If given, the density matrix follows this walk. By default it is maximally mixed.
        warmup: The iterations for tuning, once the bulk is found. A Gaussian needs fewer.
        thin: The iterations per draw that is kept. ``.moments`` still counts them all.
        target_acceptance: The mean acceptance probability that sets the step size.
        vectorized: Whether the function takes many positions as rows, and returns a value and a
            gradient for each. Many chains are then much faster.
        client: A Dask client or an executor, whose workers then evaluate the chains side by side.
            That pays only if a gradient takes longer than sending a task.
    """
    draws, thin = integer("draws", draws), integer("thin", thin)
    positions = _starts(initial, integer("chains", chains))
    dim, warmup = positions.shape[1], integer("warmup", warmup, minimum=100)
    dense = choice("metric", metric, METRICS) == "dense" or (
        metric == "auto" and dim <= MAX_AUTO_DENSE_DIM
    )
    if not isinstance(walk, Walk | None):
        raise InputError(f"walk must be a Walk, such as Walk(), or None, but is {walk!r}.")
    if dense or walk:
        limits.DENSE_METRIC.check("A dense mass matrix", dim)
    limits.RESULT.check("The sampler", max(draws, warmup) * positions.size)
    target = number("target_acceptance", target_acceptance, 0.3, 0.999)
    density = Density(value_and_gradient, vectorized=vectorized, client=client)

    # Overflows are routine on a trajectory that is about to be rejected.
    with serial_blas(), np.errstate(all="ignore"):
        running = Chains(density, density.start(positions), Metric(np.ones(dim)), generator(seed))
        with progress("Warming up") as report:
            tuner = Warmup(running, target, report)
            tuner.run(warmup, walk, dense=dense, may_simplify=dense and metric == "auto")
        samples = _collect(running, walk, draws, thin)
    if samples.problems:
        warnings.warn(" ".join(samples.problems), MixingWarning, stacklevel=2)
    return samples


def _starts(initial: ArrayLike, chains: int) -> Array:
    points = np.atleast_1d(checks.numeric_array(initial, "initial", real=True))
    if points.size == 0 or points.shape[:-1] not in ((), (chains,)):
        raise InputError(
            f"initial must be a vector, or have a row for each of the {chains} chains, but has "
            f"shape {points.shape}."
        )
    limits.RESULT.check("The sampler", chains * points.shape[-1])
    return np.broadcast_to(points, (chains, points.shape[-1])).copy()


def _collect(chains: Chains, walk: Walk | None, draws: int, thin: int) -> Samples:
    count, dim = chains.points.positions.shape
    kept, (values, energies) = np.empty((count, draws, dim)), np.empty((2, count, draws))
    diverged, energy_changes = np.zeros((count, draws), int), np.zeros(count)
    stream, iterations = MomentStream(chains.metric, chains.points.positions), chains.run(walk)
    outcome = next(iterations)
    spent = chains.density.evaluations
    with progress("Sampling", draws * thin) as report:
        for draw in range(draws):
            for _ in range(thin):
                previous, outcome = outcome, next(iterations)
                stream.add(outcome.points.positions)
                diverged[:, draw] += outcome.diverged
                report(1)
            kept[:, draw], values[:, draw], _ = outcome.points
            energies[:, draw] = outcome.energies
            energy_changes += (outcome.energies - previous.energies) ** 2
    return Samples(
        draws=kept,
        log_densities=values,
        energies=energies,
        diverged=diverged,
        moments=stream.moments(),
        energy_mixing=energy_changes / draws / energies.var(axis=1),
        gradients=chains.density.evaluations - spent,
        warmup_gradients=spent,
        step_size=chains.step,
        duration=chains.schedule.duration,
    )
