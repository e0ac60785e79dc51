"""`tables`."""

from typing import Any

import typer

from hushroom._cli import files, options
from hushroom._cli.options import Format
from hushroom._cli.terminal import say, show_table

_MOST_VALUES = 8


def tables(
    context: typer.Context,
    dataset: options.Dataset = None,
    format_: options.FormatOption = Format.TABLE,
) -> None:
    """List the tables, columns and named queries that can be asked about."""
    workspace = options.workspace(context)
    schemas = [workspace.schema(name) for name in ([dataset] if dataset else workspace.datasets)]
    schemas = schemas or [workspace.schema()]
    records = [
        {"dataset": schema["dataset"], "table": table["name"], "column": column["name"]}
        | {key: value for key, value in column.items() if key != "name"}
        for schema in schemas
        for table in schema["tables"]
        for column in table["columns"]
    ]
    if not files.printed(format_, {"datasets": schemas} if schemas[1:] else schemas[0], records):
        for index, schema in enumerate(schemas):
            if index:
                say()
            _show(schema)


def _show(schema: dict[str, Any]) -> None:
    presets = ", ".join(f"{name} {epsilon:g}" for name, epsilon in schema["presets"].items())
    say(f"{schema['dataset']}, which protects each {schema['unit']}", "bold")
    say(f"A query may cost up to ε = {schema['max_query_epsilon']:g}. Presets: {presets}.")
    if schema["min_cohort"]:
        say(f"A group needs a noisy count of {schema['min_cohort']:,} people.")
    for table in schema["tables"]:
        say(f"\n{table['name']}: {_owner(table, schema['unit'])}", "bold")
        if table["rows"]:
            say(f"Only the rows where {table['rows']}")
        rows = ([each["name"], each["type"], _declared(each)] for each in table["columns"])
        show_table(["column", "type", "declared"], rows)
    if schema["queries"]:
        only = ", and nothing else" * schema["only_queries"]
        say(f'\nThese can be run with "hushroom run NAME"{only}', "bold")
        named = (
            [each["name"], f"{each['runs']:,}", " ".join((each["sql"] or "(redacted)").split())]
            for each in schema["queries"]
        )
        show_table(["name", "runs left", "query"], named, right=[False, True])
    elif schema["only_queries"]:
        say("\nYou may only run named queries, and the adopted plan has none of yours.")


def _owner(table: dict[str, Any], unit: str) -> str:
    if table["public"]:
        return "public"
    if table["person"]:
        return f"{table['person']} names the {unit}"
    return f"{table['via']} leads to the {unit}" if table["via"] else f"one row for each {unit}"


def _declared(column: dict[str, Any]) -> str:
    if column["range"]:
        return " to ".join(map(files.spelt, column["range"]))
    values = ["NULL" if each is None else files.spelt(each) for each in column["values"] or ()]
    more = f" and {len(values) - _MOST_VALUES:,} more" if values[_MOST_VALUES:] else ""
    return ", ".join(values[:_MOST_VALUES]) + more
