"""`query` and `explain`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from hushroom._cli import answers, options
from hushroom._cli.options import Format
from hushroom._cli.terminal import say, show_json

Output = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save it to a .csv or .json file.")
]
Intervals = Annotated[
    bool, typer.Option("--intervals", help="In CSV, add a low and a high column for each value.")
]


def _text(sql: str) -> str:
    return sys.stdin.buffer.read(1_000_000).decode(errors="surrogateescape") if sql == "-" else sql


def query(
    context: typer.Context,
    sql: options.Sql,
    epsilon: options.Epsilon = None,
    preset: options.Preset = None,
    delta: options.Delta = None,
    noise: options.Noise = "auto",
    fresh: options.Fresh = False,
    analyst: options.As = None,
    output: Output = None,
    intervals: Intervals = False,
    format_: options.FormatOption = Format.TABLE,
) -> None:
    """Answer a query privately, and charge the budget."""
    saved_as = answers.output_format(output) if output else None
    answer = options.workspace(context).query(
        _text(sql),
        epsilon=epsilon,
        preset=preset,
        delta=delta,
        noise=noise,
        fresh=fresh,
        analyst=analyst,
    )
    if output and saved_as:
        answers.save(answers.as_text(answer, saved_as, intervals), output)
    if format_ is Format.JSON:
        show_json(answer.to_dict())
        return
    if format_ is Format.CSV and not output:
        answers.show_csv(answers.as_text(answer, format_, intervals))
    elif not output:
        answers.show_answer(answer)
    answers.show_notes(answer)


def explain(
    context: typer.Context,
    sql: options.Sql,
    epsilon: options.Epsilon = None,
    preset: options.Preset = None,
    delta: options.Delta = None,
    noise: options.Noise = "auto",
    fresh: options.Fresh = False,
    analyst: options.As = None,
    output: Output = None,
    format_: options.FormatOption = Format.TABLE,
) -> None:
    """Show a query's cost and expected error, for free."""
    saved_as = answers.output_format(output) if output else None
    explanation = options.workspace(context).explain(
        _text(sql),
        epsilon=epsilon,
        preset=preset,
        delta=delta,
        noise=noise,
        fresh=fresh,
        analyst=analyst,
    )
    figures = explanation.to_dict()
    parts = answers.csv_text(
        list(figures["parts"][0]), (list(each.values()) for each in figures["parts"])
    )
    if output:
        answers.save(parts if saved_as is Format.CSV else json.dumps(figures) + "\n", output)
    if format_ is Format.JSON:
        show_json(figures)
    elif format_ is Format.CSV:
        answers.show_csv(parts)
    else:
        say(str(explanation))
