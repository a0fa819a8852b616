"""Timing and tables, shared by the benchmarks."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

DOCS = Path(__file__).parents[2] / "docs"
_lines: list[str] = []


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
        _emit(f"\n### {title}\n")
        self.add(*header)
        self.add(*["---"] * len(header))

    def add(self, *cells: object) -> None:
        texts = [_short(cell) if isinstance(cell, float) else str(cell) for cell in cells]
        _emit("| " + " | ".join(texts).replace("None", "-") + " |")


@contextmanager
def published(name: str | None) -> Iterator[None]:
    """Put the tables that are made meanwhile between the marks for ``name`` in docs/."""
    _lines.clear()
    yield
    marked = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md") if name else ():
        text = page.read_text("utf-8")
        page.write_text(marked.sub(lambda _: "\n".join([*_lines, "\n"]), text, 1), "utf-8")


def _short(number: float) -> str:
    return f"{number:,.0f}" if 100 <= abs(number) < 1e7 else f"{number:.3g}"


def _emit(line: str) -> None:
    _lines.append(line)
    print(line, flush=True)
