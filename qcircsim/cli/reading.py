"""The options that say how to read a file of sequences."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from typer import Option

import qcircsim as qs
from qcircsim.cli.options import numbers

Reader: TypeAlias = Callable[..., list[list[Any]]]


def _reader(
    column: Annotated[
        str | None, Option(metavar="NAME", help="A table's column, or its position from 0.")
    ] = None,
    id_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that tells sequences apart.")
    ] = None,
    layout: Annotated[
        str | None,
        Option(metavar="NAME", help="lines, characters or column, for an ambiguous file."),
    ] = None,
    missing: Annotated[
        str, Option(metavar="NAME", help="At a missing value: error, split or keep.")
    ] = "error",
    edges: Annotated[
        str | None, Option(metavar="X,Y,...", help="Bin numbers at these edges.")
    ] = None,
    quantiles: Annotated[
        int | None, Option(min=2, metavar="N", help="Bin numbers into equally full bins.")
    ] = None,
    event_width: Annotated[
        float | None, Option(metavar="X", help="Count event times in bins this wide.")
    ] = None,
) -> Reader:
    return functools.partial(
        qs.read_sequences,
        column=column,
        id_column=id_column,
        layout=layout,
        missing=missing,
        edges=numbers(edges, "--edges"),
        quantiles=quantiles,
        event_width=event_width,
    )


def reads_sequences(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, a `Reader`, by the options that make one."""
    own = list(inspect.signature(command).parameters.values())[1:]
    added = inspect.signature(_reader).parameters

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        command(_reader(**{name: given.pop(name) for name in added}), **given)

    vars(with_options)["__signature__"] = inspect.Signature([*own, *added.values()])
    return with_options
