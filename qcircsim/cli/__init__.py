"""The ``qcircsim`` command: arguments in, tables out.

Commands import what they need when they run, so that ``--help`` does not wait for Qiskit.
"""

import io
import sys

import typer

from qcircsim.cli import (
    circuit_commands,
    compression_commands,
    job_commands,
    learning_commands,
    model_commands,
)
from qcircsim.support.errors import ConvergenceError, InputError
from qcircsim.support.text import printable

app = typer.Typer(
    help="Turn a stochastic process into the smallest quantum circuit that samples it.",
    epilog="Exit status: 0 success, 1 failed validation, 2 bad input, 3 a solver did not converge, "
    "4 some jobs are not done.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    model_commands.info,
    circuit_commands.run,
    model_commands.sample,
    circuit_commands.resources,
    circuit_commands.export,
    model_commands.validate,
    compression_commands.compress,
    compression_commands.sweep,
    learning_commands.fit,
    learning_commands.score,
    job_commands.jobs,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="qcircsim")
    except (InputError, ConvergenceError, MemoryError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(3 if isinstance(error, ConvergenceError) else 2)
