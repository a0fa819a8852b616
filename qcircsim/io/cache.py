"""Results that are slow to find, kept on disk as JSON. Without the folder only time is lost."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from qcircsim.io.files import atomic_write
from qcircsim.support.errors import InputError


def fetch(key: object) -> Any:
    """What was stored under a key with the same ``repr``, or None."""
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes()) if (path := _path(key)) else None
    return None


def store(key: object, document: object) -> None:
    with suppress(OSError, InputError):
        if path := _path(key):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with atomic_write(path) as file:
                file.write(json.dumps(document).encode())


def _path(key: object) -> Path | None:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "qcircsim")
    folder = os.environ.get("QCIRCSIM_CACHE", default)
    name = hashlib.sha256(repr(key).encode()).hexdigest()
    return Path(os.path.expanduser(folder), f"{name}.json") if folder else None  # noqa: PTH111
