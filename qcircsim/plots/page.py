"""A report as one HTML page that needs nothing else. All text is escaped here."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from qcircsim.io.files import FilePath, atomic_write
from qcircsim.support.text import printable

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff;
       max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; border-bottom: 1px solid #d0d7de; }
div, pre { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { text-align: left; padding: .15rem 1.5rem .15rem 0; vertical-align: top; }
tbody th { font-weight: normal; color: #57606a; min-width: 4rem; }
pre { font: 13px/1.15 "DejaVu Sans Mono", Menlo, Consolas, monospace; background: #f6f8fa;
      padding: .8rem; }
img { max-width: 100%; }
"""


class Page:
    """Add the parts in order, and then save."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._parts = [_element("h1", title)]

    def heading(self, text: str) -> None:
        self._parts.append(_element("h2", text))

    def paragraph(self, text: str) -> None:
        self._parts.append(_element("p", text))

    def code(self, text: str) -> None:
        self._parts.append(_element("pre", text))

    def table(self, rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
        head = "".join(_element("th", name) for name in header)
        body = "".join(
            f"<tr>{_element('th', name)}{''.join(_element('td', cell) for cell in cells)}</tr>"
            for name, *cells in rows
        )
        self._parts.append(
            f"<div><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        )

    def figure(self, axes: Sequence[Any], description: str) -> None:
        picture = io.BytesIO()
        axes[0].figure.savefig(picture, format="svg", metadata={"Date": None})
        source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
        self._parts.append(f'<p><img src="{source}" alt="{escape(description)}"></p>')

    def save(self, path: FilePath) -> None:
        head = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
            f"{_element('title', self._title)}<style>{STYLE}</style>",
        ]
        with atomic_write(path) as file:
            file.write("\n".join([*head, *self._parts, "</html>\n"]).encode())


def _element(tag: str, content: object) -> str:
    lines = ("-" if content is None else str(content)).split("\n")
    return f"<{tag}>{escape(chr(10).join(map(printable, lines)))}</{tag}>"
