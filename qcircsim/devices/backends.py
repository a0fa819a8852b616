"""Finding backends by name, and telling their kinds apart."""

import sys
from types import ModuleType
from typing import Any

from qiskit.primitives import BaseSamplerV2, StatevectorSampler
from qiskit.providers import BackendV2
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator
from qiskit_aer.primitives import SamplerV2 as AerSampler

from qcircsim.support.errors import InputError
from qcircsim.support.extras import optional


def get_backend(name: str) -> BackendV2:
    """The backend called "aer", a fake one such as "fake_fez", or a device such as "ibm_fez".

    A device is reached through the account that ``QiskitRuntimeService.save_account`` stored.
    """
    if name == "aer":
        return AerSimulator(method="statevector")
    if name.lower().startswith("fake"):
        return _fake_backend(name)
    if name.startswith("ibm_"):
        return _ibm_backend(name)
    raise InputError(
        "backend must be aer, a fake backend such as fake_fez, or an IBM device such as ibm_fez, "
        f"but is {name!r}."
    )


def ibm_runtime() -> ModuleType:
    optional("qiskit_ibm_runtime.fake_provider", "ibm")
    return optional("qiskit_ibm_runtime", "ibm")


def is_ibm_device(backend: object) -> bool:
    # Nobody can hold one of its objects before the package is loaded, and loading it is slow.
    return "qiskit_ibm_runtime" in sys.modules and isinstance(backend, ibm_runtime().IBMBackend)


def is_ibm_fake(backend: object) -> bool:
    return "qiskit_ibm_runtime" in sys.modules and isinstance(
        backend, ibm_runtime().fake_provider.fake_backend.FakeBackendV2
    )


def is_ibm(backend: object) -> bool:
    return is_ibm_device(backend) or is_ibm_fake(backend)


def is_simulator(backend: object) -> bool:
    """Whether it is known to run in this process. Anything else may cost device time."""
    local = AerSimulator | GenericBackendV2 | BasicSimulator | StatevectorSampler
    return isinstance(backend, local) or is_ibm_fake(backend)


def is_ideal_aer(backend: object) -> bool:
    return (
        isinstance(backend, AerSimulator)
        and backend.options.noise_model is None
        and backend.coupling_map is None
    )


def backend_of(sampler: BaseSamplerV2) -> BackendV2 | None:
    """What a sampler runs on, if it tells."""
    if isinstance(sampler, AerSampler):
        return sampler._backend
    backend = getattr(sampler, "backend", None)
    backend = backend() if callable(backend) else backend
    return backend if isinstance(backend, BackendV2) else None


def _fake_backend(name: str) -> BackendV2:
    def plain(text: str) -> str:
        return text.lower().replace("_", "").removesuffix("v2")

    # Each backend reads its calibration when it is made, so only the one that is asked for is.
    classes: dict[str, Any] = {
        plain(each.backend_name): each
        for each in vars(ibm_runtime().fake_provider).values()
        if isinstance(each, type) and issubclass(each, BackendV2) and hasattr(each, "backend_name")
    }
    if plain(name) not in classes:
        known = ", ".join(sorted(each.backend_name for each in classes.values()))
        raise InputError(
            f"backend must be a known fake backend, but is {name!r}. They are {known}."
        )
    return classes[plain(name)]()


def _ibm_backend(name: str) -> BackendV2:
    runtime = ibm_runtime()
    try:
        return runtime.QiskitRuntimeService().backend(name)
    except Exception as error:
        # The client's own message may quote the account.
        raise InputError(
            f"backend {name!r} could not be reached ({type(error).__name__}). Check its name, the "
            "connection, and the account stored by QiskitRuntimeService.save_account."
        ) from None
