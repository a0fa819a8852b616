"""The model of a given size whose fidelity with its source decays the slowest (Eq. 29)."""

import numpy as np

from qcircsim.learning.learner import Parameters
from qcircsim.learning.quantum import QuantumLearner
from qcircsim.learning.stiefel import quasi_newton
from qcircsim.linalg.krylov import leading_eigenpair
from qcircsim.linalg.matrices import dagger, gaussian
from qcircsim.linalg.transfer import transfer_map
from qcircsim.metrics.fidelities import best_start, coherent_operators, divergence_rate
from qcircsim.models.minimization import reachable_part
from qcircsim.models.quantum import QuantumModel
from qcircsim.models.truncation import truncate_spectrum
from qcircsim.support.arguments import Array
from qcircsim.support.progress import progress

MAX_ITERATIONS = 300
RELATIVE_TOLERANCE = 1e-5
SHAKES = 3


def variational(source: QuantumModel, memory_dim: int, rng: np.random.Generator) -> QuantumModel:
    """L-BFGS from Algorithm 1, and from a few points near the best so far."""
    operators = coherent_operators(
        reachable_part(source), source.alphabet, 'method="variational"', "model"
    )
    best = truncate_spectrum(source, memory_dim)
    rate, learner = divergence_rate(source, best), QuantumLearner(memory_dim, 1, mixed_start=False)
    with progress(f"Compressing to {memory_dim}", 1 + SHAKES) as report:
        for attempt in range(1 + SHAKES * (memory_dim <= 8) if rate > 1e-13 else 0):
            point = learner.disturbed(best, 0.3 if attempt else 1e-3, rng)
            point, found = _descended(operators, point, rng)
            if found < rate * (1 - RELATIVE_TOLERANCE):
                best, rate = learner.model(point, source.alphabet), found
            report(1)
    return best.starting_from(None) if source.starts_stationary else best_start(source, best)


def _descended(
    source: Array, point: Parameters, rng: np.random.Generator
) -> tuple[Parameters, float]:
    # Each eigenvector is the start of the search for the next.
    vectors = list(gaussian((2, source.shape[1], point[0].shape[-1]), rng))
    path: list[float] = []

    def loss(kraus: Array, start: Array) -> tuple[float, Array, Array]:
        own = kraus[:, 0]
        value, right = leading_eigenpair(
            transfer_map(source, own), vectors[0], np.abs, tolerance=1e-11
        )
        adjoint = transfer_map(dagger(source), dagger(own))
        _, left = leading_eigenpair(
            adjoint, vectors[1], lambda v: -abs(v - np.conj(value)), tolerance=1e-11
        )
        vectors[:] = right, left
        gradient = -(dagger(left) @ source @ right) / (value * np.vdot(left, right))
        return -np.log(abs(value)), gradient[:, None], np.zeros_like(start)

    def observe(latest: Parameters, rate: float) -> bool:
        nonlocal point
        point = latest
        path.append(rate)
        settled = len(path) > 10 and path[-11] - rate < RELATIVE_TOLERANCE * rate
        return not settled and len(path) <= MAX_ITERATIONS

    quasi_newton(loss, point, observe)
    return point, path[-1]
