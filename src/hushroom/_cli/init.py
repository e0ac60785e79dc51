"""The `init` command."""

import re
import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import hushroom
from hushroom._cli import options
from hushroom._cli.options import Format
from hushroom._cli.stewardship import show_reports
from hushroom._cli.terminal import say


def init(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...", help="A pattern in quotes is one table. With --url, name tables."
        ),
    ] = None,
    person: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Who each row is about. Repeat it, or write TABLE.COLUMN."
        ),
    ] = None,
    public: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A file or table that anyone may see.")
    ] = None,
    one_row_per_person: Annotated[
        bool, typer.Option("--one-row-per-person", help="For files with no person column.")
    ] = False,
    names: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The columns of a file with no header.")
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="ORDER", help="dmy, mdy or ymd.")
    ] = None,
    decimal_mark: Annotated[
        str | None, typer.Option(metavar="MARK", help="A point or a comma.")
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Of PostgreSQL or Spark.")
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="postgres or spark, if no URL says which.")
    ] = None,
    format_: options.FormatOption = Format.TABLE,
) -> None:
    """Write a workspace file for your own files or tables."""
    setup = hushroom.init(
        paths or (),
        person=person or (),
        folder=context.find_root().obj,
        public=public or (),
        one_row_per_person=one_row_per_person,
        names=[each.strip() for each in names.split(",")] if names else None,
        date_order=date_order,
        decimal_mark=decimal_mark,
        engine=engine,
        url=url,
    )
    show_reports(setup.tables, format_, setup.to_dict())
    for table in setup.left_out:
        say(
            f"{table} is left out, since nothing says whose rows it holds. If they are about "
            "nobody, the workspace file shows how to mark it public.",
            "yellow",
            aside=True,
        )
    stems = Counter(re.sub(r"\d+", "", each.table) + str(each.columns) for each in setup.tables)
    if max(stems.values()) > 1 and not (url or engine):
        say(
            "Some files look like parts of one table. To make them one, delete the workspace file "
            "and give a pattern in quotes, such as 'orders-*.csv'.",
            "yellow",
            aside=True,
        )
    first = next(each.table for each in setup.tables if each.contribution)
    say(f"Wrote {setup.file}. Try it for free:", aside=True)
    folder = context.find_root().obj
    there = "" if folder == Path() else f" -C {shlex.quote(str(folder))}"
    say(f'  hushroom{there} query "SELECT COUNT(*) FROM {first}" --practice', aside=True)
