"""Cutting a text file into sequences of cells. What the cells mean is decided elsewhere."""

import csv
import re
import reprlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from qcircsim.support.errors import InputError

LAYOUTS = ("lines", "characters", "column")
DELIMITERS = ("\t", ";", ",", "|", " ")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
SHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
MISSING = {"", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "None", "?", *SHEET_ERRORS}
LAYOUT_COMMENT = re.compile(r"^#\s*layout:\s*(lines|characters|column)\b", re.MULTILINE)
# Titles, headers and footers are looked for this many lines from each end.
MARGIN_LINES = 5
LONG_STRING = 12


@dataclass(frozen=True)
class Lines:
    """The lines that hold something, stripped, and their numbers in the file."""

    texts: list[str]
    numbers: Sequence[int]

    @classmethod
    def of(cls, text: str, symbols: Collection[str] = ()) -> "Lines":
        """A line that begins with # is a comment, unless that begins one of ``symbols``."""
        data = (*SHEET_ERRORS, *(symbol for symbol in symbols if symbol.startswith("#")))
        lines = [line.strip(" \r\xa0") for line in re.split(r"\r*\n|\r", text)]
        numbers = [
            number
            for number, line in enumerate(lines, 1)
            if line.strip(" \t;,")
            and (line[0] != "#" or (line.startswith(data) and not LAYOUT_COMMENT.match(line)))
        ]
        return cls([lines[number - 1] for number in numbers], numbers)


@dataclass(frozen=True)
class Cells:
    """Sequences of cells. ``lines[i]`` is sequence i's line, or the line of each of its cells."""

    rows: Sequence[Sequence[str]]
    lines: Sequence[int | Sequence[int]]
    missing: Collection[str] = ()

    def line_of(self, cell: str) -> int:
        """Where ``cell`` first stands."""
        row, line = next(
            pair for pair in zip(self.rows, self.lines, strict=True) if cell in iter(pair[0])
        )
        return line if isinstance(line, int) else line[row.index(cell)]


def split(lines: Lines, delimiter: str) -> list[list[str]]:
    """Each line's cells. A delimiter of one space stands for any run of white space."""
    if delimiter == " " and not any('"' in line for line in lines.texts):
        return [line.split() for line in lines.texts]
    reader = csv.reader(lines.texts, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            if reader.line_num > len(rows) + 1:
                raise csv.Error("a quote must end on its own line")
            rows.append([cell.strip() for cell in row])
    except csv.Error as error:
        raise InputError(f"Line {lines.numbers[len(rows)]} cannot be read: {error}.") from None
    return rows


def delimiter_of(lines: Lines) -> str:
    """The first delimiter that most lines with any delimiter have."""
    sample = [re.sub(r'"[^"]*"', "", line) for line in lines.texts[:1000]]
    counts = {delimiter: sum(delimiter in line for line in sample) for delimiter in DELIMITERS}
    return next(
        each for each in DELIMITERS if counts[each] * 2 > max(counts.values()) or each == " "
    )


def plain_cells(text: str, layout: str | None, known: Collection[str], *, numeric: bool) -> Cells:
    """A file without a chosen column. ``known`` is the alphabet, if there is one."""
    lines = Lines.of(text, known)
    if not lines.texts:
        return Cells([], [])
    if layout is None and (declared := LAYOUT_COMMENT.search(text, 0, 1000)):
        layout = declared[1]
    if layout is None:
        if lines.texts[0].startswith(">") and ">" not in known:
            return _fasta(lines)
        if strings := _counted_strings(lines):
            return strings
    if layout == "characters":
        return strings_of(lines.texts, lines)
    if layout == "column" or (
        numeric and len(lines.texts) > 1 and all(map(NUMBER.fullmatch, lines.texts))
    ):
        rows = split(lines, "\t")
    else:
        rows = [_without_padding(row) for row in split(lines, delimiter_of(lines))]
    if layout is None:
        _refuse_stray_lines(rows, lines, known)
    if layout == "lines" or (layout is None and max(map(len, rows)) > 1):
        return Cells(rows, lines.numbers)

    cells = [" ".join(row) for row in rows]
    if layout is None and not numeric and holds_strings(cells, known):
        return strings_of(cells, lines)
    return column_with_gaps(cells, lines, text)


def holds_strings(cells: Sequence[str], known: Collection[str]) -> bool:
    """Whether cells such as 0110 or GATTACA are sequences of characters, not single symbols."""
    distinct = set(cells) - MISSING
    characters = set("".join(distinct))
    if max(map(len, distinct), default=0) <= 1 or (known and distinct <= set(known)):
        return False
    if known and characters <= set(known):
        return True
    if any(NUMBER.fullmatch(cell) and not cell.isdecimal() for cell in distinct):
        return False
    typical = sorted(map(len, cells))[len(cells) // 2]
    leading_zeros = any(cell.isdecimal() and cell[0] == "0" != cell for cell in distinct)
    if len(cells) == 1 or (typical >= LONG_STRING and 2 * len(distinct) > len(cells)):
        return True
    if len(characters) <= 4 and (leading_zeros or len(distinct) > 4 * len(characters)):
        return True
    words = len(distinct) <= len(characters) and 2 * len(distinct) <= len(cells)
    if (
        known
        or words
        or (characters <= set("0123456789") and len(characters) > 4 and not leading_zeros)
    ):
        return False
    raise InputError(
        f"A line such as {reprlib.repr(max(distinct, key=len))} may be one symbol or a sequence of "
        "characters. Set layout to 'column' for the first, or 'characters' for the second."
    )


def strings_of(cells: Sequence[str], lines: Lines) -> Cells:
    """Each cell is a sequence of characters, unless all of it stands for a missing value."""
    rows = [[cell] if cell in MISSING else "".join(cell.split()) for cell in cells]
    return Cells(rows, lines.numbers)


def column_with_gaps(cells: list[str], lines: Lines, text: str) -> Cells:
    """One symbol per line. A blank line between two is an empty cell, and so a missing value."""
    first, last = lines.numbers[0], lines.numbers[-1]
    if last - first + 1 == len(cells):
        return Cells([cells], [lines.numbers])
    by_line = dict.fromkeys(range(first, last + 1), "")
    for number in Lines.of(text, "#").numbers:
        by_line.pop(number, None)
    ordered = sorted((by_line | dict(zip(lines.numbers, cells, strict=True))).items())
    return Cells([[cell for _, cell in ordered]], [[number for number, _ in ordered]])


def _without_padding(row: list[str]) -> list[str]:
    """Spreadsheets fill short rows with empty cells."""
    while len(row) > 1 and not row[-1]:
        row.pop()
    return row


def _refuse_stray_lines(rows: list[list[str]], lines: Lines, known: Collection[str]) -> None:
    """Stop at a title, header or footer, which would otherwise pass for data."""
    if (stray := stray_row(rows, known)) is not None:
        raise InputError(
            f"Line {lines.numbers[stray]}, {reprlib.repr(lines.texts[stray])}, looks like a title, "
            "a header or a footer. Choose a column by its name, or begin the line with #. If it is "
            "data, set layout."
        )
    if not known and {len(row) for row in rows} <= {1, 2} and len({row[-1] for row in rows}) > 10:
        pairs = [line for line in lines.texts if re.fullmatch(r"-?\d+,\d+", line)]
        if len(pairs) * 2 > len(rows):
            raise InputError(
                f"Lines such as {pairs[0]!r} may be real numbers with a decimal comma. Bin them, "
                "choose a column, or set layout to 'lines'."
            )


def stray_row(rows: Sequence[Sequence[str]], known: Collection[str]) -> int | None:
    """The index of a first or last row that is unlike the others, if there is one."""
    if len(rows) < 2:
        return None
    margin = min(MARGIN_LINES, (len(rows) - 1) // 2)
    counts = Counter(chain.from_iterable(rows))
    middle = set(chain.from_iterable(rows[max(margin, 1) : len(rows) - margin]))
    numbers_only = all(map(NUMBER.fullmatch, middle - MISSING))
    characters = set("".join(middle))
    strings = len(middle) * 2 > len(rows) - 2 * margin and max(map(len, rows[margin:])) == 1
    for index in (0, len(rows) - 1):
        words = [
            cell
            for cell in rows[index]
            if cell not in MISSING and cell not in known and not NUMBER.fullmatch(cell)
        ]
        if not words or any(
            counts[word] > 1 and (word in middle or len(words) == 1) for word in words
        ):
            continue
        if numbers_only or (strings and len(characters) <= 25 and not characters >= set(words[0])):
            return index
        repetitive = counts.total() >= 2 * len(counts) or len(rows[index]) > 1
        if index == 0 and not strings and repetitive and len(words) == len(rows[0]):
            return index
    return None


def _fasta(lines: Lines) -> Cells:
    """Each record is one sequence. Lower case only marks repeats, so it is folded."""
    records: list[list[str]] = []
    starts = []
    for number, line in zip(lines.numbers, lines.texts, strict=True):
        if line.startswith(">"):
            records.append([])
            starts.append(number)
        elif not line.startswith(";"):
            records[-1] += line.upper().split()
    rows = ["".join(record) for record in records]
    bases = sum(row.count(base) for row in rows for base in "ACGTUN")
    nucleotides = bases >= 0.9 * sum(map(len, rows))
    return Cells(rows, starts, set("NRYKMSWBDHVX-." if nucleotides else "X-."))


def _counted_strings(lines: Lines) -> Cells | None:
    """PAutomaC and Abbadingo: ``count alphabet_size``, then ``length s1 s2 ...`` per line."""
    header = lines.texts[0].split()
    if len(header) != 2 or not all(cell.isdecimal() and len(cell) < 12 for cell in header):
        return None
    rows = [line.split() for line in lines.texts[1:]]
    valid = [row[0] == str(len(row) - 1) for row in rows]
    count, size = map(int, header)
    if (
        not rows
        or size == 0
        or ({len(row) for row in rows} == {2} and (count != len(rows) or size < 2))
    ):
        return None
    if 10 * sum(valid) < 9 * len(rows):
        return None
    if not all(valid):
        wrong = valid.index(False)
        raise InputError(
            f"Line {lines.numbers[wrong + 1]} must begin with its number of symbols, "
            f"{len(rows[wrong]) - 1}, but begins with {rows[wrong][0]!r}."
        )
    if count != len(rows):
        raise InputError(f"The first line announces {count} strings, but {len(rows)} follow.")
    return Cells([row[1:] for row in rows], lines.numbers[1:])
