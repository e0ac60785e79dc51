"""The options that several commands share."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import hushroom

if TYPE_CHECKING:
    from hushroom import Workspace


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
Sql = Annotated[
    str, typer.Argument(metavar="SQL", help="The query, or - to read it from standard input.")
]
Epsilon = Annotated[str | None, typer.Option(metavar="E", help="The cost of the whole query.")]
Preset = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="high-privacy, balanced (the default) or high-accuracy."),
]
Delta = Annotated[str | None, typer.Option(metavar="D", help="The most δ that the query may use.")]
Noise = Annotated[str, typer.Option(metavar="KIND", help="auto, laplace or gaussian.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Reuse nothing from earlier releases.")]
As = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Who is asking.")]


def workspace(context: typer.Context) -> "Workspace":
    """The workspace that -C names. It is closed when the command ends."""
    return context.with_resource(hushroom.open(context.find_root().obj))
