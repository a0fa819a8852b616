"""The model of a given size whose fidelity with its source decays the slowest (Eq. 29)."""

import numpy as np

from qcircsim.learning.learner import Parameters
from qcircsim.learning.quantum import QuantumLearner
from qcircsim.learning.stiefel import quasi_newton
from qcircsim.linalg.krylov import leading_eigenpair
from qcircsim.linalg.matrices import dagger, gaussian
from qcircsim.linalg.transfer import Map, transfer_map
from qcircsim.metrics.fidelities import best_start, coherent_operators, divergence_rate
from qcircsim.models.minimization import reachable_part
from qcircsim.models.quantum import QuantumModel
from qcircsim.models.truncation import truncate_spectrum
from qcircsim.support.arguments import Array
from qcircsim.support.progress import progress

MAX_ITERATIONS = 300
RELATIVE_TOLERANCE = 1e-5
SHAKES = 3
# A clock's eigenvalues crowd the unit circle. Those of this power lie apart.
POWER = 17


def variational(source: QuantumModel, memory_dim: int, rng: np.random.Generator) -> QuantumModel:
    """L-BFGS from Algorithm 1, and from a few points near the best so far."""
    operators = coherent_operators(
        reachable_part(source), source.alphabet, 'method="variational"', "model"
    )
    best = truncate_spectrum(source, memory_dim)
    rate, learner = divergence_rate(source, best), QuantumLearner(memory_dim, 1, mixed_start=False)
    with progress(f"Compressing to {memory_dim}", 1 + SHAKES) as report:
        for attempt in range(1 + SHAKES * (memory_dim <= 8) if rate > 1e-13 else 0):
            point = learner.disturbed(best, 0.2 if attempt else 1e-2, rng)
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
        forward = transfer_map(source, own)
        backward = transfer_map(dagger(source), dagger(own))
        power, right = _eigenpair_of_power(forward, vectors[0], np.abs)
        _, left = _eigenpair_of_power(backward, vectors[1], lambda v: -abs(v - np.conj(power)))
        value = np.vdot(right, forward(right))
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


def _eigenpair_of_power(apply: Map, start: Array, score: Map) -> tuple[complex, Array]:
    def repeated(matrix: Array) -> Array:
        for _ in range(POWER):
            matrix = apply(matrix)
        return matrix

    return leading_eigenpair(repeated, start, score, tolerance=1e-9)
