"""Plain text for people. It may hold labels that came from a user."""

from collections.abc import Sequence
from typing import Any


def printable(text: str) -> str:
    """Control characters are shown, not obeyed."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """A table whose first row is the header. Text is aligned to the left, and numbers right."""
    cells = [[printable("-" if cell is None else str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = ["<" if isinstance(cell, str) else ">" for cell in rows[-1]]
    return "\n".join(
        "  ".join(f"{c:{s}{w}}" for c, s, w in zip(row, sides, widths, strict=True)).rstrip()
        for row in cells
    )


class ShownAsText:
    """Makes a notebook show what `print` shows."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
