"""What a fit returns."""

from dataclasses import dataclass, field
from typing import Any, Generic

from qcircsim.metrics.estimate import Estimate
from qcircsim.models.model import SameKind
from qcircsim.support.arguments import Array
from qcircsim.support.text import ShownAsText, aligned, counted


@dataclass(frozen=True, eq=False)
class FitResult(ShownAsText, Generic[SameKind]):
    """The outcome of `fit_quantum` or `fit_classical`.

    Attributes:
        model: The fitted model.
        iterations: Those that led from its start to this model, not counting other starts.
        stop_reason: "converged", "max_iterations", "interrupted", or "overfitting" if further
            iterations predicted the held-out data worse.
        learning_curve: Its loss in nats per symbol, prior included, at its start and after each
            iteration. It may jump where the prior changes, or the held-out data joins.
        held_out: Bits per symbol on held-out data, before the model learned from that too.
        held_out_scores: The log-probabilities behind it. Fits of one seed hold out the same data.
        held_out_by_size: ``held_out`` for each memory size that was tried.
        regularization: The prior's strength, in observations per memory level.
    """

    model: SameKind
    iterations: int
    stop_reason: str
    learning_curve: Array = field(repr=False)
    held_out: Estimate
    held_out_scores: Array = field(repr=False)
    held_out_by_size: dict[int, Estimate] = field(repr=False)
    regularization: float

    def __str__(self) -> str:
        rows = [
            (size, f"{bits:.5f} +/- {bits.standard_error:.5f}")
            for size, bits in self.held_out_by_size.items()
        ]
        return (
            f"{self.model!r} after {counted(self.iterations, 'iteration')} ({self.stop_reason})\n"
            + aligned([("memory", "held-out bits per symbol"), *rows])
        )


class FitInterrupted(KeyboardInterrupt):
    """Ctrl-C during a fit. ``result`` holds the best model so far."""

    def __init__(self, result: FitResult[Any]) -> None:
        super().__init__()
        self.result = result
