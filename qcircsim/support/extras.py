"""Packages that only some features need."""

import importlib
from typing import Any

from qcircsim.support.errors import InputError


def optional(module: str, extra: str) -> Any:
    """Import ``module``, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module}, which is missing. Run: pip install 'qcircsim[{extra}]'"
        ) from error
