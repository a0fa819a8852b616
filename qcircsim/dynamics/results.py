"""What the trajectory solvers return, and how they average their states as they go."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.dynamics.operators import (
    Matrix,
    OperatorLike,
    as_matrix,
    checked_times,
    is_hermitian,
    operator_list,
)
from qcircsim.models import checks
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Trajectories:
    """Averages over random trajectories.

    Attributes:
        expectations: The mean of each observable, ``(observables, times)``. It is real if all of
            them are Hermitian.
        standard_errors: The sampling error of each entry of ``expectations``.
        mean_states: The mean density matrices, ``(times, D, D)``, if no observable was given.
        values: With ``keep_paths``, each trajectory's own, ``(observables, count, times)``.
        states: With ``keep_paths``, each trajectory's states, ``(count, times, D[, D])``.
    """

    times: Array
    count: int
    expectations: Array
    standard_errors: Array
    mean_states: Array | None
    values: Array | None
    states: Array | None

    def __repr__(self) -> str:
        start, end = self.times[[0, -1]]
        lines = [
            f"{self.count:,} trajectories at {len(self.times)} times from {start:g} to {end:g}"
        ]
        ends = zip(self.expectations[:, -1], self.standard_errors[:, -1], strict=True)
        for index, (mean, error) in enumerate(ends):
            lines.append(f"observable {index} ends at {mean:.4g} ± {error:.2g}")
        return "\n".join([*lines, *self._details()])

    def _details(self) -> list[str]:
        return []


class Averager:
    """The checked request of a trajectory solver, which turns its states into a result."""

    def __init__(
        self,
        size: int,
        times: ArrayLike,
        count: int,
        observables: Iterable[OperatorLike] | None,
        keep_paths: bool,
        *,
        mixed: bool = False,
    ) -> None:
        self.times, self.count = checked_times(times), integer("count", count)
        self.observables, self.keep_paths = _checked_observables(observables, size), keep_paths
        entries, moments = self.count * size ** (1 + mixed), len(self.times)
        kept = moments * (entries + self.count * len(self.observables)) if keep_paths else entries
        limits.RESULT.check("The run", kept + (0 if self.observables else moments * size**2))

    def fields(self, blocks: Iterable[Array]) -> dict[str, Any]:
        """The fields of `Trajectories`, from blocks of states indexed ``[time, trajectory]``."""
        means, errors, densities, values, states = [], [], [], [], []
        for block in blocks:
            measured = _measure(self.observables, block, mixed=block.ndim == 4)
            means.append(measured.mean(axis=2))
            errors.append(_standard_errors(measured))
            if not self.observables:
                total = block.sum(axis=1) if block.ndim == 4 else block.mT @ block.conj()
                densities.append(total / self.count)
            if self.keep_paths:
                values.append(measured)
                states.append(block)
        return {
            "times": self.times,
            "count": self.count,
            "expectations": np.concatenate(means, axis=1),
            "standard_errors": np.concatenate(errors, axis=1),
            "mean_states": np.concatenate(densities) if densities else None,
            "values": np.concatenate(values, axis=1).swapaxes(1, 2) if values else None,
            "states": np.concatenate(states).swapaxes(0, 1) if states else None,
        }


def expect(observables: Iterable[OperatorLike], states: ArrayLike) -> Array:
    """tr(O rho) for each observable and each density matrix, with the observable's axis first."""
    matrices = checks.numeric_array(states, "states")
    if matrices.ndim < 2 or matrices.shape[-1] != matrices.shape[-2]:
        raise InputError(f"states must be density matrices, but has shape {matrices.shape}.")
    return _measure(_checked_observables(observables, matrices.shape[-1]), matrices, mixed=True)


def _checked_observables(observables: Iterable[OperatorLike] | None, size: int) -> list[Matrix]:
    listed = enumerate(operator_list(observables, "observables"))
    return [as_matrix(value, f"observables[{index}]", size) for index, value in listed]


def _measure(observables: list[Matrix], states: Array, *, mixed: bool) -> Array:
    shape, size = states.shape[: -2 if mixed else -1], states.shape[-1]
    rows = states.reshape(-1, size**2 if mixed else size)
    real = all(map(is_hermitian, observables))
    values = np.empty((len(observables), len(rows)), float if real else complex)
    for out, observable in zip(values, observables, strict=True):
        if mixed:
            traces = (observable.T.reshape(1, -1) @ rows.T)[0]
            out[:] = traces.real if real else traces
        elif real:
            images = np.ascontiguousarray(rows @ observable.T)
            np.einsum("si,si->s", rows.view(float), images.view(float), out=out)
        else:
            np.vecdot(rows, rows @ observable.T, out=out)
    return values.reshape(len(observables), *shape)


def _standard_errors(values: Array) -> Array:
    count = values.shape[2]
    if count == 1:
        return np.full(values.shape[:2], np.inf)
    return values.std(axis=2, ddof=1) / np.sqrt(count)
