"""Writes the coarsened table from inside DuckDB."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._engines.duckdb.session import DuckDBSession, session_on
from hushroom._errors import InternalError
from hushroom._plan.types import INTEGER, TEXT
from hushroom._risk.coding import Coded
from hushroom._risk.fixing.levels import Level
from hushroom._risk.fixing.search import Choice
from hushroom._risk.profiles import Attribute

# A row of empty cells would be taken for no row at all, and its class would shrink.
_FORMATS = {"csv": "FORMAT csv, HEADER, NULLSTR 'NULL'", "parquet": "FORMAT parquet"}


def write_table(
    coded: Coded, choice: Choice, columns: Sequence[Attribute], smallest: int, path: Path, kind: str
) -> int:
    """Write `columns` for each row of the first table whose person is not withheld.

    Privacy: the rows are sorted, so that their order says nothing of whose they are. The engine
    finds the classes anew, and nothing is written unless it agrees with the search.
    """
    if not isinstance(coded.session, DuckDBSession):
        with (
            TemporaryDirectory() as scratch,
            closing(Database(Path(scratch))) as database,
            session_on(database) as here,
        ):
            return write_table(coded.within(here), choice, columns, smallest, path, kind)
    execute = coded.session.connection.execute
    levels = dict.fromkeys(columns) | choice.levels
    lookups = {each: _lookup(coded, each, level) for each, level in levels.items()}
    ((people,),) = execute(
        f"CREATE TEMP TABLE released AS {_released(coded, choice.levels, lookups, smallest)}"
    ).fetchall()
    if people != choice.sizes.sum():
        raise InternalError("the coarsened table is not as planned", "please report this.")
    items, joins = [], []
    for n, attribute in enumerate(columns):
        join, is_text = _shown(coded, attribute, lookups[attribute], f"shown_{n}")
        level, cell, name = levels[attribute], f"shown_{n}.value", attribute.name
        if kind == "csv":
            ((name,),) = execute(f"SELECT {_inert(quoting.text(name))}").fetchall()
            cell = _inert(cell) if is_text or (level and level.labels) else cell
        items.append(f"{cell} AS {quoting.name(name)}")
        joins.append(join)
    order = ", ".join(str(n + 1) for n in range(len(items)))
    rows = f"SELECT {', '.join(items)} FROM rows_0 JOIN released USING (person) {' '.join(joins)}"
    ((written,),) = execute(
        f"COPY ({rows} ORDER BY {order}) TO {quoting.text(str(path))}"
        f" ({_FORMATS[kind]}, USE_TMP_FILE false)"
    ).fetchall()
    return int(written)


def _lookup(coded: Coded, attribute: Attribute, level: Level | None) -> str:
    """The name of a table of each `code` and the `value` to show. A code that it lacks is NULL."""
    if level is None or level.labels is None:
        return coded.dictionary(attribute)
    name = f"coarse_{coded.cell(attribute)}"
    codes = quoting.column_of(range(len(level.groups)), INTEGER)
    labels = quoting.column_of([level.labels[each] for each in level.groups.tolist()], TEXT)
    return coded.session.keep(name, f"SELECT {codes} AS code, {labels} AS value")


def _released(
    coded: Coded, levels: Mapping[Attribute, Level], lookups: Mapping[Attribute, str], smallest: int
) -> str:
    """A query for the people whose class is large enough."""
    tables, records = sorted({each.table for each in levels}), []
    for table in tables:
        own = [each for each in levels if each.table == table]
        rows = coded.combinations(table, own, coded.combinations(0, ()) if table else "")
        shown = ", ".join(f"{lookups[each]}.value" for each in own)
        joins = " ".join(
            f"LEFT JOIN {lookups[each]} ON {coded.cell(each)} = {lookups[each]}.code"
            for each in own
        )
        ranked = (
            f"SELECT DISTINCT person, dense_rank() OVER (ORDER BY {shown}) AS combination"
            f" FROM ({rows}) AS r {joins}"
        )
        records.append(
            f"(SELECT person, array_sort(array_agg(combination)) AS record_{table}"
            f" FROM ({ranked}) AS ranked GROUP BY person) AS records_{table}"
        )
    joined = records[0] + "".join(f" JOIN {each} USING (person)" for each in records[1:])
    alike = ", ".join(f"record_{table}" for table in tables)
    sized = f"SELECT person, count(*) OVER (PARTITION BY {alike}) AS n FROM {joined}"
    return f"SELECT person FROM ({sized}) AS sized WHERE n >= {smallest:d}"


def _shown(coded: Coded, attribute: Attribute, lookup: str, alias: str) -> tuple[str, bool]:
    """A join that gives each row its `value`, and whether that is sure to be text.

    A person's several values in another table share one cell, so that no row is repeated.
    """
    cell, is_text = coded.cell(attribute), attribute.type == TEXT
    if attribute.table == 0:
        return f"LEFT JOIN {lookup} AS {alias} ON rows_0.{cell} = {alias}.code", is_text
    rows = coded.combinations(attribute.table, [attribute], "SELECT person FROM released")
    values = f"SELECT DISTINCT person, value FROM ({rows}) AS r LEFT JOIN {lookup} ON {cell} = code"
    several = f"SELECT count(*) > count(DISTINCT person) FROM ({values}) AS v"
    if coded.session.fetch(several)[0][0]:
        listed = "string_agg(coalesce(CAST(value AS VARCHAR), 'NULL'), ' | ' ORDER BY value)"
        values = f"SELECT person, {listed} AS value FROM ({values}) AS v GROUP BY person"
        is_text = True
    return f"JOIN ({values}) AS {alias} USING (person)", is_text


def _inert(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return rf"regexp_replace({text}, '^( *[-=+@\t\r])', '''\1')"
