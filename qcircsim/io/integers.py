"""The fast way to read the commonest large file: small integers, and nothing unusual."""

from itertools import pairwise

import numpy as np

from qcircsim.models.alphabet import Label
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

LARGE_FILE = 2**16
LAYOUT_LINE = b"# layout: lines\n"
ZERO, NINE, NEWLINE = b"09\n"


def plain_integers(content: bytes, layout: str | None) -> list[list[Label]] | None:
    """The sequences, or None if the file needs the careful reader."""
    declared = layout == "lines" or (layout is None and content.startswith(LAYOUT_LINE))
    if len(content) < LARGE_FILE or not (declared or layout is None):
        return None
    body = content.removeprefix(LAYOUT_LINE)
    body = body.replace(b"\r\n", b"\n") if b"\r" in body[:LARGE_FILE] else body
    delimiter = body[:LARGE_FILE].lstrip(b"0123456789")[:1]
    if delimiter not in (b" ", b",", b";", b"\t", b"\n"):
        return None
    text = np.frombuffer(body if body.endswith(b"\n") else body + b"\n", np.uint8)
    values, ends = np.empty(len(text) // 2, np.uint8), np.empty(len(text) // 2, np.int32)
    count, lines = _parse(text, delimiter[0], values, ends)
    if count == 0:
        return None
    values = values[:count]
    if lines == count and not declared:
        # Numbers of two digits on each line might be strings of characters.
        return [list(values.tobytes())] if values.max() <= 9 else None
    if ends[0] == 2 and not declared:
        return None  # A header of PAutomaC, or a decimal comma.
    flat = values.tobytes()
    return [list(flat[begin:end]) for begin, end in pairwise([0, *ends[:lines].tolist()])]


@kernel
def _parse(text: Array, delimiter: int, values: Array, ends: Array) -> tuple[int, int]:
    """The counts of values and of lines, or zeros unless all are integers from 0 to 99."""
    count = lines = at = np.uint64(0)
    one = np.uint64(1)
    while at < len(text):
        if not ZERO <= text[at] <= NINE:
            return 0, 0
        value, mark = text[at] - ZERO, text[at + one]
        at += one + one
        if ZERO <= mark <= NINE:
            if value == 0:
                return 0, 0
            value, mark = 10 * value + mark - ZERO, text[at]
            at += one
        values[count] = value
        count += one
        if mark == NEWLINE:
            ends[lines] = count
            lines += one
        elif mark != delimiter:
            return 0, 0
    return int(np.intp(count)), int(np.intp(lines))
