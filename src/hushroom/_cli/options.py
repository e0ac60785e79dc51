"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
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
Within = Annotated[
    str | None,
    typer.Option(metavar="ERROR", help="Pay the least that gives a 95% interval of ±ERROR."),
]
Delta = Annotated[str | None, typer.Option(metavar="D", help="The most δ that the query may use.")]
Noise = Annotated[str, typer.Option(metavar="KIND", help="auto, laplace or gaussian.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Pay for a new answer, and reuse nothing.")]
As = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Your name, for the log.")]
Dataset = Annotated[str | None, typer.Argument(help="Needed only where there are several.")]
Output = Annotated[Path | None, typer.Option(metavar="FILE", help="Save it to this file.")]
# Accepted so that a script can pass --format json to every command.
JsonOnly = Annotated[Format, typer.Option("--format", hidden=True)]


def group(description: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=description,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def workspace(context: typer.Context) -> "Workspace":
    """The workspace that -C names. The command's --output must not be one of its files."""
    opened = context.with_resource(hushroom.open(context.find_root().obj))
    if output := context.params.get("output"):
        opened._context.check_output(Path(output))
    return opened
