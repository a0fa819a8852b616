"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running.

    Sums may be reordered, so that they vectorise. Infinities and NaNs keep their meaning.
    """
    flags = {"reassoc", "contract", "nsz"}
    return numba.njit(cache=True, nogil=True, fastmath=flags, error_model="numpy")(function)
