"""The one way in which loops are compiled."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

NOTICE = "qcircsim is compiling a loop for this machine. That takes a few seconds, once."


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running.

    Sums may be reordered, so that they vectorise. Infinities and NaNs keep their meaning.
    Results go into arguments: Ctrl-C in a kernel that returns several arrays is a SystemError.
    """
    flags = {"reassoc", "contract", "nsz"}
    options: dict[str, Any] = {"nogil": True, "fastmath": flags, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return numba.njit(**options)(function)


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells a person, once, why a call waits. Loading from the cache is no such event."""

    told = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("qcircsim.")
        watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        if ours and watched and not self.told:
            self.told = True
            print(NOTICE, file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
