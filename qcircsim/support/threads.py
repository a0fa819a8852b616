"""Running compiled loops on the machine's cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    """The number of threads to use: ``OMP_NUM_THREADS``, or else every available core."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdecimal() and int(requested) > 0:
        return int(requested)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Keep BLAS on one thread, which fixes its rounding and leaves the cores to our threads."""
    return _libraries().limit(limits=1, user_api="blas")


def thread_map(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Apply ``work``, which should release the GIL, to each item, and keep their order."""
    items = list(items)
    workers = min(thread_count(), len(items))
    if workers <= 1:
        return [work(item) for item in items]
    with serial_blas(), ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, items))
