"""Which dataset, table and column each name in a query means. Names match in any case."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlglot import exp

from hushroom._errors import suggest
from hushroom._plan.expressions import Column
from hushroom._plan.nodes import Scan
from hushroom._plan.schema import ColumnSchema, Public, Schema, TableSchema, identifiers
from hushroom._sql.source import Source, too_large

MAX_TABLES = 16
PEOPLE = 0


def table_nodes(source: Source) -> list[exp.Table]:
    """The tables after FROM and JOIN. Anything else in their place is refused."""
    select = source.select
    if select.args.get("with_"):
        raise source.unsupported(select.args["with_"], "WITH")
    if not select.args.get("from_"):
        raise source.invalid(select, "the query names no table", "add FROM and a table's name.")
    joins = select.args.get("joins") or []
    if len(joins) >= MAX_TABLES:
        raise too_large("tables", MAX_TABLES)
    nodes = [*source.take(select.args["from_"], "this"), *(join.this for join in joins)]
    for node in nodes:
        if isinstance(node, exp.Subquery):
            raise source.unsupported(node, "a subquery or a bracketed join")
        if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
            message = "a query can only read the workspace's tables, not files or table functions"
            raise source.not_private(node, message, "ask the steward to add it as a table.")
        source.take(node, "this", "db", "alias")
    return nodes


def choose_dataset(source: Source, tables: Mapping[str, Collection[str]]) -> str:
    """The one dataset, among `tables`, that has every table in the query."""
    possible = set(tables)
    for node in table_nodes(source):
        named = [name for name in tables if node.db.lower() in ("", name.lower())]
        if not named:
            hint = suggest(node.db, tables, "datasets")
            raise source.invalid(node.args["db"], f"there is no dataset {node.db}", hint)
        having = {name for name in named if node.name.lower() in map(str.lower, tables[name])}
        if not having:
            hint = suggest(node.name, (each for name in named for each in tables[name]), "tables")
            raise source.invalid(node.this, f"there is no table {node.name}", hint)
        possible &= having
        if not possible:
            hint = "each dataset has its own people and budget, so query one at a time."
            raise source.not_private(node, "this table is in another dataset", hint)
    if len(possible) > 1:
        first = table_nodes(source)[0]
        hint = f"name the dataset, as in {min(possible)}.{first.name}."
        raise source.invalid(first, f"several datasets have a table {first.name}", hint)
    return possible.pop()


@dataclass(frozen=True)
class Entry:
    """A table in FROM. `padded` says that a left join may fill its columns with NULL."""

    name: str
    scan: Scan
    table: TableSchema
    padded: bool

    @property
    def public(self) -> bool:
        return isinstance(self.table.ownership, Public)


class Scope:
    """The tables that are visible so far, from left to right."""

    def __init__(self, source: Source, schema: Schema) -> None:
        self.schema = schema
        self.entries: list[Entry] = []
        self._source = source
        self._origins: dict[Column, tuple[Entry, ColumnSchema]] = {}
        self._merged: set[Column] = set()
        self._identifiers = identifiers({name: each.ownership for name, each in schema.items()})

    def add(self, node: exp.Table, padded: bool) -> Entry:
        table = next(
            each for each in self.schema.values() if each.name.lower() == node.name.lower()
        )
        if node.args.get("alias"):
            self._source.take(node.args["alias"], "this")
        name = node.alias or node.name
        if any(entry.name.lower() == name.lower() for entry in self.entries):
            raise self._source.invalid(node, f"{name} is used twice", "give each its own alias.")
        entry = Entry(name, Scan(table.name, f"t{len(self.entries)}"), table, padded)
        self.entries.append(entry)
        self._origins |= {entry.scan.column(each): (entry, each) for each in table.columns}
        return entry

    def merge(self, name: exp.Expr) -> tuple[Column, Column]:
        """The two sides of USING (name). From now on the bare name means the left one."""
        sides = []
        for entries in (self.entries[:-1], self.entries[-1:]):
            found = self._find(name, entries, bare=True)
            if found is None:
                hint = suggest(name.name, self._names(entries), "columns")
                raise self._source.invalid(name, f"{name.name} is not on both sides", hint)
            sides.append(found)
        self._merged.add(sides[1])
        return sides[0], sides[1]

    def find(self, node: exp.Column) -> Column | None:
        self._source.take(node, "this", "table")
        return self._find(node, self._entries_for(node), bare=not node.table)

    def unknown(self, node: exp.Column, aliases: Collection[str]) -> Exception:
        hint = suggest(node.name, [*self._names(self._entries_for(node)), *aliases], "columns")
        if node.this.args.get("quoted") and not hint.startswith("did"):
            hint = f"text goes in single quotes; {hint}"
        return self._source.invalid(node, f"there is no column {node.name}", hint)

    def origin(self, column: Column) -> tuple[Entry, ColumnSchema]:
        return self._origins[column]

    def identifies(self, column: Column) -> int | None:
        """Which set of identifiers the column is in: PEOPLE, a key's number, or None."""
        if column not in self._origins:
            return None
        entry, schema = self._origins[column]
        key = (entry.table.name, schema.name.lower())
        return next((n for n, members in enumerate(self._identifiers) if key in members), None)

    def columns_of(self, entries: Collection[Entry]) -> list[Column]:
        return [entry.scan.column(each) for entry in entries for each in entry.table.columns]

    def spell(self, column: Column) -> str:
        entry, schema = self._origins[column]
        name = schema.name if schema.name.isidentifier() else f'"{schema.name}"'
        return f"{entry.name}.{name}"

    def _entries_for(self, node: exp.Column) -> list[Entry]:
        entries = [each for each in self.entries if node.table.lower() in ("", each.name.lower())]
        if not entries:
            hint = suggest(node.table, (each.name for each in self.entries), "tables in FROM")
            raise self._source.invalid(node, f"there is no table {node.table} here", hint)
        return entries

    def _find(self, node: exp.Expr, entries: list[Entry], bare: bool) -> Column | None:
        matches = [e.scan.column(c) for e in entries if (c := e.table.column(node.name))]
        matches = [each for each in matches if not (bare and each in self._merged)]
        if len(matches) > 1:
            hint = f"write {' or '.join(map(self.spell, matches))}."
            raise self._source.invalid(node, f"{node.name} is in more than one table", hint)
        return matches[0] if matches else None

    @staticmethod
    def _names(entries: list[Entry]) -> list[str]:
        return [column.name for entry in entries for column in entry.table.columns]
