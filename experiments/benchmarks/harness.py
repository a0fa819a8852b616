"""Timing and tables, shared by the benchmarks."""

import time
from collections.abc import Callable, Sequence
from statistics import median


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(*contenders: Callable[[], object], rounds: int = 5) -> list[float]:
    """Median seconds of each, taking turns so that a drift of the machine hits all alike."""
    times = [[seconds(work) for work in contenders] for _ in range(rounds)]
    return [median(column) for column in zip(*times, strict=True)]


class Table:
    """A Markdown table that prints each row as it is measured."""

    def __init__(self, title: str, header: Sequence[str]) -> None:
        print(f"\n### {title}\n")
        self.add(*header)
        self.add(*["---"] * len(header))

    def add(self, *cells: object) -> None:
        texts = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
        print("| " + " | ".join(texts).replace("None", "-") + " |", flush=True)
