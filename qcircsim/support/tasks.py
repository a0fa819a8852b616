"""Independent tasks, on this machine's cores or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, as_completed
from functools import partial
from typing import Any, TypeAlias, TypeVar

from qcircsim.support.errors import InputError
from qcircsim.support.threads import serial_blas, thread_map

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# A client of dask.distributed, any `Executor`, or None for local threads.
Client: TypeAlias = Any


def task_map(
    work: Callable[[Item], Outcome], items: Iterable[Item], client: Client
) -> list[Outcome]:
    """Apply ``work`` to each item, and keep their order. For a client, both must pickle."""
    if client is None:
        return thread_map(work, items)
    return list(_executor(client).map(partial(_with_fixed_rounding, work), items))


def _with_fixed_rounding(work: Callable[[Item], Outcome], item: Item) -> Outcome:
    with serial_blas():
        return work(item)


def _executor(client: Client) -> Executor:
    executor = client.get_executor(pure=False) if hasattr(client, "get_executor") else client
    if not isinstance(executor, Executor):
        raise InputError(
            f"client must be a Dask client or an Executor, but is of type {type(client).__name__}."
        )
    return executor


def as_finished(
    work: Callable[[Item], Outcome], items: Iterable[Item], client: Client
) -> Iterator[tuple[Item, Outcome]]:
    """Each item with its outcome, as soon as that is there.

    Without a client they take turns, so ``work`` should use the cores by itself.
    """
    if client is None:
        yield from ((item, _with_fixed_rounding(work, item)) for item in items)
        return
    executor = _executor(client)
    pending = {executor.submit(_with_fixed_rounding, work, item): item for item in items}
    try:
        yield from ((pending[future], future.result()) for future in as_completed(pending))
    finally:
        for future in pending:
            future.cancel()
