"""One column of a CSV or TSV table, as sequences of cells."""

import reprlib
from collections.abc import Collection

from qcircsim.io.text import (
    DELIMITERS,
    Cells,
    Lines,
    column_with_gaps,
    delimiter_of,
    holds_strings,
    split,
    stray_row,
    strings_of,
)
from qcircsim.support.errors import InputError

HEADER_LINES = 100


def column_cells(
    text: str,
    column: str | int,
    id_column: str | int | None,
    layout: str | None,
    known: Collection[str],
    *,
    numeric: bool,
) -> Cells:
    """A column is a name in the header, or a position from 0. Lines above it are skipped."""
    lines = Lines.of(text, known)
    header = _find_header(Lines.of(text[: 2**20], "#"), column)
    names: list[str] = []
    if header is not None:
        number, delimiter, names = header
        kept = [index for index, each in enumerate(lines.numbers) if each > number]
        lines = Lines([lines.texts[i] for i in kept], [lines.numbers[i] for i in kept])
    elif str(column).isdecimal():
        delimiter = delimiter_of(lines)
    else:
        first = reprlib.repr(lines.texts[0] if lines.texts else "")
        raise InputError(
            f"column must be named in the header, but {column!r} is not. The file begins {first}."
        )
    rows = split(lines, delimiter)
    if not rows:
        return Cells([], [])
    _check_rows(rows, lines, names)

    size = len(names) or len(rows[0])
    if size > 1 and delimiter != " " and "#" in text:
        _refuse_marked_rows(text, lines, header[0] if header else lines.numbers[0], delimiter, size)
    position = _position(column, names, size, "column")
    cells = [row[position] for row in rows]
    stray = None if layout else stray_row([[cell] for cell in cells], known)
    if stray is not None and (stray or not names):
        raise InputError(
            f"Line {lines.numbers[stray]}, {reprlib.repr(lines.texts[stray])}, looks like a header "
            "or a footer. Choose the column by its name, or begin the line with #. If it is data, "
            "set layout."
        )
    if layout == "lines":
        return Cells([cell.split() or [""] for cell in cells], lines.numbers)
    if layout == "characters" or (layout is None and not numeric and _long_strings(cells, known)):
        return strings_of(cells, lines)
    if id_column is None:
        return (
            column_with_gaps(cells, lines, text) if size == 1 else Cells([cells], [lines.numbers])
        )

    id_position = _position(id_column, names, size, "id_column")
    groups: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        groups.setdefault(row[id_position], []).append(index)
    if "" in groups:
        raise InputError(
            f"id_column must be filled, but is empty on line {lines.numbers[groups[''][0]]}."
        )
    return Cells(
        [[cells[index] for index in group] for group in groups.values()],
        [[lines.numbers[index] for index in group] for group in groups.values()],
    )


def _long_strings(cells: list[str], known: Collection[str]) -> bool:
    """A table's cells are symbols, unless they are clearly sequences."""
    try:
        return holds_strings(cells, known)
    except InputError:
        return False


def _find_header(lines: Lines, column: str | int) -> tuple[int, str, list[str]] | None:
    """The line that names the column, with its delimiter and its names."""
    if not isinstance(column, str) or column.isdecimal():
        return None
    candidates = []
    for number, line in zip(lines.numbers[:HEADER_LINES], lines.texts, strict=False):
        for delimiter in DELIMITERS:
            # NumPy writes its header as a comment.
            (names,) = split(Lines([line.removeprefix("#").strip(" ")], [number]), delimiter)
            if column.casefold() in map(str.casefold, names):
                # A title may have the name among its words, so real delimiters go first.
                rank = (
                    delimiter == " " and len(names) > 1,
                    line.startswith("#"),
                    -len(names),
                    number,
                )
                candidates.append((rank, (number, delimiter, names)))
    return min(candidates)[1] if candidates else None


def _check_rows(rows: list[list[str]], lines: Lines, names: list[str]) -> None:
    size = len(names) or len(rows[0])
    for row, number, line in zip(rows, lines.numbers, lines.texts, strict=True):
        if row == names:
            raise InputError(f"The header must appear once, but is repeated on line {number}.")
        if len(row) < size or any(row[size:]):
            cause = (
                "A decimal comma needs quotes, or ; between cells."
                if len(row) > size
                else "It may be a note, or cut off."
            )
            raise InputError(
                f"Each row must have {size} cells, but line {number}, {reprlib.repr(line)}, has "
                f"{len(row)}. {cause}"
            )


def _refuse_marked_rows(text: str, lines: Lines, after: int, delimiter: str, size: int) -> None:
    """A row whose first cell is such as #12 must not vanish as a comment."""
    every, taken = Lines.of(text, "#"), set(lines.numbers)
    for number, line in zip(every.numbers, every.texts, strict=True):
        marked = number > after and number not in taken and not line.startswith("# ")
        if marked and line.count(delimiter) == size - 1:
            raise InputError(
                f"Line {number}, {reprlib.repr(line)}, may be a row or a comment. Put its first "
                "cell in quotes, or a space after the #."
            )


def _position(column: str | int, names: list[str], size: int, argument: str) -> int:
    matches = [i for i, name in enumerate(names) if name == column] or [
        i for i, name in enumerate(names) if name.casefold() == str(column).casefold()
    ]
    if len(matches) > 1:
        raise InputError(f"{argument} must name one column, but the header has {column!r} twice.")
    if matches:
        return matches[0]
    if str(column).isdecimal() and int(column) < size:
        return int(column)
    options = f"one of {reprlib.repr(names)} or " if names else ""
    raise InputError(
        f"{argument} must be {options}a position from 0 to {size - 1}, but is {column!r}."
    )
