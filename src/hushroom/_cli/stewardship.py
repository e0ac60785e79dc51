"""`check` and `budget`."""

from typing import Annotated

import typer

from hushroom._cli import answers, options
from hushroom._cli.options import Format
from hushroom._cli.terminal import say, show_json, show_table


def check(context: typer.Context, format_: options.FormatOption = Format.TABLE) -> None:
    """For the steward: show how each table is read."""
    reports = options.workspace(context).check()
    if format_ is Format.JSON:
        show_json({"tables": [each.to_dict() for each in reports]})
    elif format_ is Format.CSV:
        rows = ([r.dataset, r.table, r.rows, " ".join(r.warnings)] for r in reports)
        answers.show_csv(answers.csv_text(["dataset", "table", "rows", "warnings"], rows))
    else:
        for report in reports:
            say(f"{report.dataset}.{report.table}: {report.rows:,} rows", "bold")
            say("  " + ", ".join(f"{name} {type_}" for name, type_ in report.columns.items()))
            for warning in report.warnings:
                say(f"  {warning}", "yellow")
    say(
        "These figures are exact. They are for the steward, and not for release.", "dim", aside=True
    )


def budget(
    context: typer.Context,
    dataset: Annotated[str | None, typer.Argument(help="Left out, every dataset.")] = None,
    format_: options.FormatOption = Format.TABLE,
) -> None:
    """Show what is spent and what is left."""
    workspace = options.workspace(context)
    budgets = [
        workspace.budget(n).to_dict() for n in ([dataset] if dataset else workspace.datasets)
    ]
    if format_ is Format.JSON:
        show_json(budgets[0] if len(budgets) == 1 else {"datasets": budgets})
    elif format_ is Format.CSV:
        answers.show_csv(answers.csv_text(list(budgets[0]), (list(b.values()) for b in budgets)))
    else:
        show_table(list(budgets[0]), ([str(v) for v in b.values()] for b in budgets))
