"""Progress of long work, shown on a terminal or in a notebook and nowhere else."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE_SECONDS = 1.0
REFRESH_SECONDS = 0.1


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yield ``report(advance=0, detail="")``, for any thread. A bar appears if the work is slow."""
    bar: Progress | None = None
    done, due, lock = 0.0, time.monotonic() + PATIENCE_SECONDS, threading.Lock()

    def report(advance: float = 0, detail: str = "") -> None:
        nonlocal bar, done, due
        with lock:
            done += advance
            if time.monotonic() > due:
                due = time.monotonic() + REFRESH_SECONDS
                bar = bar or _new_bar(total)
                bar.update(bar.task_ids[0], completed=done, description=f"{description} {detail}")

    try:
        yield report
    finally:
        if bar and bar.live.is_started:
            bar.stop()


def _new_bar(total: float | None) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, redirect_stdout=False)
    bar.add_task("", total=total)
    if console.is_terminal or console.is_jupyter:
        bar.start()
    return bar
