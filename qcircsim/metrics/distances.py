"""How far apart two models are. Divergences are in nats, and symbols are matched by label."""

import numpy as np
from scipy.special import rel_entr

from qcircsim.exact.evolution import aligned_tensor
from qcircsim.linalg.markov import long_run_distribution
from qcircsim.linalg.matrices import dagger, psd_factor, reachable_subspace
from qcircsim.linalg.transfer import spectral_radius
from qcircsim.metrics import monte_carlo
from qcircsim.metrics.beliefs import TRUSTED_WORD, belief_chain
from qcircsim.metrics.estimate import Estimate
from qcircsim.models.alphabet import joint_alphabet
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantization import as_quantum
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, integer
from qcircsim.support.errors import InputError


def fidelity(a: Model, b: Model, steps: int) -> float:
    """F = ||E_ab^L(|a><b|)||_1, the fidelity of the coherent outputs over L steps, Eq. 27.

    Mixed initial states are purified, as in Eq. 30, and an HMM is quantized. The value depends on
    the operators' phases, and needs one Kraus operator per symbol. `kl_rate` has neither limit.
    """
    steps = integer("steps", steps, minimum=0)
    (left, left_start), (right, right_start) = _coherent_pair(a, b, "fidelity")
    limits.FIDELITY.check("The fidelity of these mixed states", left_start.size * right_start.size)
    # The axes are a's memory, the two purifying systems, and b's memory.
    overlap = np.multiply.outer(left_start, dagger(right_start))
    dtype = np.result_type(overlap, left, right)
    for _ in range(steps):
        rows = overlap.reshape(len(left_start), -1)
        overlap = np.zeros((overlap.size // len(right_start), len(right_start)), dtype)
        for first, second in zip(left, right, strict=True):
            overlap += (first @ rows).reshape(overlap.shape) @ dagger(second)
    return min(1.0, float(np.linalg.norm(overlap.reshape(left_start.size, -1), "nuc")))


def divergence_rate(a: Model, b: Model) -> float:
    """-ln |lambda|, the rate at which `fidelity` decays per step, Eq. 29.

    It has the same two limits as `fidelity`.
    """
    visited = []
    for kraus, start in _coherent_pair(a, b, "divergence_rate"):
        basis = reachable_subspace(kraus, start)
        visited.append(dagger(basis) @ kraus @ basis)
    radius = spectral_radius(*visited)
    return max(0.0, -float(np.log(radius))) if radius > 0 else np.inf


def kl_rate(source: Model, model: Model, *, symbols: int | None = None, seed: Seed = 0) -> Estimate:
    """lim KL(P_source || P_model) / L: the cost per symbol of taking ``model`` for ``source``.

    It is exact if an observer of both has finitely many beliefs, and otherwise estimated from
    about ``symbols`` sampled symbols. It is ``inf`` if the model forbids a word of the source.
    """
    check_model(source, "source")
    check_model(model)
    alphabet = joint_alphabet(source.alphabet, model.alphabet)
    chain = belief_chain([source, model], alphabet)
    if chain.forbidden:
        return Estimate(np.inf)
    if chain.matrix is not None:
        visits = long_run_distribution(chain.matrix.toarray(), chain.start)
        return Estimate(visits @ _divergences(*chain.forecasts))

    size = monte_carlo.sample_size([source, model], symbols)
    sequences, burn_in = monte_carlo.long_sequences(source, size, seed)
    # The sequences begin in mid-process, so the model must not be sure where it starts.
    unsure = model.starting_from((model.initial + model.stationary) / 2)
    truth = monte_carlo.forecast_table(source.starting_from(None), sequences, alphabet)[:, burn_in:]
    guess = monte_carlo.forecast_table(unsure, sequences, alphabet)[:, burn_in:]
    if ((truth > TRUSTED_WORD) & (guess == 0)).any():
        return Estimate(np.inf)
    return Estimate.from_samples(_divergences(truth, guess).mean(axis=1))


def _divergences(truth: Array, guess: Array) -> Array:
    """KL over the last axis. Zeros that remain in ``guess`` are round-off, and are skipped."""
    return np.maximum(rel_entr(truth, np.where(guess > 0, guess, truth)).sum(axis=-1), 0)


def _coherent_pair(a: Model, b: Model, measure: str) -> list[tuple[Array, Array]]:
    """Each model's operators over the joint alphabet, and a factor of its initial state."""
    check_model(a, "a")
    check_model(b, "b")
    alphabet = joint_alphabet(a.alphabet, b.alphabet)
    pair = []
    for name, model in (("a", as_quantum(a)), ("b", as_quantum(b))):
        tensor = aligned_tensor(model, alphabet)
        if (rank := tensor.any(axis=(2, 3)).sum(axis=1).max()) > 1:
            raise InputError(
                f"{measure} needs one Kraus operator per symbol, but {name} has {rank}. "
                "Use kl_rate, which compares the outputs of any two models."
            )
        pair.append((tensor.sum(axis=1), psd_factor(model.initial)))
    return pair
