"""Numbers that carry their sampling error."""

from typing import Any, Self, SupportsFloat

import numpy as np

from qcircsim.support.arguments import Array


class Estimate(float):
    """A float with a ``standard_error``, which is 0 if the value was computed without sampling."""

    standard_error: float

    def __new__(cls, value: SupportsFloat, standard_error: float = 0.0) -> Self:
        estimate = super().__new__(cls, value)
        estimate.standard_error = float(standard_error)
        return estimate

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        error = f" +/- {self.standard_error:.2g}" * (self.standard_error > 0)
        printer.text(f"{self!r}{error}")

    @classmethod
    def from_samples(cls, samples: Array) -> Self:
        """The mean of independent samples."""
        return cls(samples.mean(), samples.std(ddof=1) / np.sqrt(len(samples)))
