"""The page that ``--report`` writes."""

import platform
import shlex
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Context

import qcircsim as qs
from qcircsim.cli.output import Block, Section, Table
from qcircsim.plots.page import Page

if TYPE_CHECKING:
    from qcircsim.models.model import Model

DRAWN_OPERATIONS = 600
PACKAGES = ("qcircsim", "numpy", "scipy", "numba", "qiskit", "qiskit-aer")


class Report:
    """A command's printed blocks, with pictures. ``context`` tells how it was called."""

    def __init__(
        self, context: Context, subject: str | Path, verdict: str, blocks: Sequence[Block]
    ) -> None:
        name = subject.name if isinstance(subject, Path) else subject
        self._context, self._page = context, Page(f"qcircsim {context.info_name} {name}")
        self._page.paragraph(verdict)
        self.add(blocks)

    def add(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            if isinstance(block, Section):
                self._page.heading(block.title)
                self._page.table(block.rows)
            elif isinstance(block, Table):
                self._page.table(block.rows, block.header)
            else:
                self._page.paragraph(block)

    def plot(self, title: str, panels: int, draw: Callable[..., Any]) -> None:
        self._page.heading(title)
        self._page.figure(draw(axes=qs.plots.offscreen_axes(panels)), title)

    def model(self, title: str, model: "Model") -> None:
        self.plot(title, 1, lambda axes: [qs.plots.plot_model(model, ax=axes[0])])

    def circuit(self, title: str, circuit: Any) -> None:
        self._page.heading(title)
        if len(circuit) > DRAWN_OPERATIONS:
            self._page.paragraph(
                f"Its {len(circuit):,} operations are too many to draw. Use export."
            )
        else:
            self._page.code(str(circuit.draw("text", fold=-1, idle_wires=False)))

    def save(self, path: Path, **settled: object) -> None:
        """``settled`` holds the options that the command chose by itself, such as a seed."""
        self._page.heading("To reproduce it")
        self._page.code(command_line(self._context, settled))
        versions = [f"{name} {version(name)}" for name in PACKAGES]
        self._page.paragraph(", ".join([*versions, f"Python {platform.python_version()}"]))
        self._page.save(path)


def command_line(context: Context, settled: dict[str, object]) -> str:
    """The call, quoted for a shell. It leaves out the cluster, and the consent to spend."""
    words, arguments = ["qcircsim", str(context.info_name)], []
    for parameter in context.command.params:
        value = (context.params | settled)[str(parameter.name)]
        if parameter.param_type_name == "argument":
            arguments.append(str(value))
        elif value not in (None, parameter.default) and parameter.name not in ("scheduler", "yes"):
            flag = (parameter.secondary_opts if value is False else parameter.opts)[0]
            words += [flag] if isinstance(value, bool) else [flag, str(value)]
    if any(argument.startswith("-") for argument in arguments):
        return shlex.join([*words, "--", *arguments])
    return shlex.join([*words[:2], *arguments, *words[2:]])
