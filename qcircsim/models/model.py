"""Either kind of model."""

from typing import TypeAlias, TypeVar

from qcircsim.models.hmm import HMM
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

Model: TypeAlias = HMM | QuantumModel
SameKind = TypeVar("SameKind", bound=Model)


def check_model(value: object, name: str = "model", kind: type | None = None) -> None:
    """Refuse anything but a model, or a model of the one ``kind``."""
    if not isinstance(value, kind or Model):
        required = kind.__name__ if kind else "HMM or QuantumModel"
        raise InputError(
            f"{name} must be of type {required}, but is of type {type(value).__name__}."
        )


def stationary_state(model: Model) -> Array:
    """The memory's long-run average from ``model.initial``, Eq. 6 or 18.

    It is a distribution for an HMM and a density matrix for a quantum model.
    """
    check_model(model)
    return model.stationary
