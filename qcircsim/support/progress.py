"""Progress of long work, shown on a terminal or in a notebook and nowhere else."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

PATIENCE_SECONDS = 1.0


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yield ``report(advance=0, detail="")``. The bar appears once the work proves slow."""
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(description, total=total)
    visible = console.is_terminal or console.is_jupyter
    show_at = time.monotonic() + PATIENCE_SECONDS

    def report(advance: float = 0, detail: str = "") -> None:
        bar.update(task, advance=advance, description=f"{description} {detail}")
        if visible and time.monotonic() > show_at:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
