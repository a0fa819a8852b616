"""From the options of a command to a compiled step."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import qcircsim as qs
from qcircsim.cli import options
from qcircsim.support.errors import InputError

if TYPE_CHECKING:
    from qcircsim.circuit.device_step import DeviceStep
    from qcircsim.devices.device import Device
    from qcircsim.models.model import Model
    from qcircsim.synthesis.step import CompiledStep

Backend = Annotated[
    str, Option(metavar="NAME", help="aer, a fake backend such as fake_fez, or an IBM device.")
]
Tune = Annotated[bool, Option("--tune", help="Tune the angles to the backend's noise.")]


def chosen_device(
    backend: str, coupling: str | None = None, *, fast_readout: bool | None = None
) -> "Device | None":
    """None stands for ideal Aer."""
    if backend == "aer":
        return None
    if coupling is not None:
        raise InputError("--coupling must be left out with --backend, which has its own.")
    return qs.Device.of(backend, fast_readout=fast_readout)


def compiled(
    model: "Model",
    form: str,
    couplings: list[tuple[int, ...]] | None,
    effort: str,
    gates: int | None,
    device: "Device | None",
    tuned_to: "Model | None",
) -> "CompiledStep | DeviceStep":
    form = options.form_name(form)
    if device is not None:
        line = options.couplings("line")
        source = model if gates is None else _synthesized(model, form, line, effort, gates)
        step = qs.compile_for_device(source, device, form=form, effort=effort)
        return step if tuned_to is None else qs.tune(step, tuned_to)
    if tuned_to is not None:
        raise InputError("--tune must go with a --backend that has noise.")
    return _synthesized(model, form, None if form == "unrolled" else couplings, effort, gates)


def _synthesized(
    model: "Model",
    form: str,
    couplings: list[tuple[int, ...]] | None,
    effort: str,
    gates: int | None,
) -> "CompiledStep":
    if gates is None:
        return qs.compile_step(model, form=form, backend=couplings, effort=effort)
    return qs.approximate(model, gates, form=form, backend=couplings, effort=effort).step
