"""Which column each name in one SELECT means. Names match in any case."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sqlglot import exp

from hushroom._errors import suggest
from hushroom._plan.expressions import Expression
from hushroom._plan.nodes import Relation
from hushroom._sql.source import Source

Field: TypeAlias = tuple[str, Expression]


@dataclass(frozen=True, eq=False)
class Entry:
    """A table or subquery in FROM. Each of `fields` is a name, and its value in `relation`."""

    name: str
    relation: Relation
    fields: Sequence[Field]


class Scope:
    """The entries that are visible so far, from left to right, and then those of `outer`."""

    def __init__(self, source: Source, outer: "Scope | None" = None) -> None:
        self.entries: list[Entry] = []
        self.outer = outer
        self._source = source
        # What a bare name or * can mean. USING leaves one field in place of two.
        self._bare: list[tuple[Entry, Field]] = []

    def add(self, entry: Entry, node: exp.Expr) -> None:
        if entry.name and any(each.name.lower() == entry.name.lower() for each in self.entries):
            raise self._source.invalid(node, f"{entry.name} is used twice", "give each an alias.")
        self.entries.append(entry)
        self._bare += [(entry, field) for field in entry.fields]

    def drop_last(self) -> None:
        last = self.entries.pop()
        self._bare = [each for each in self._bare if each[0] is not last]

    def shared_names(self) -> list[str]:
        """The names that the last entry has in common with those before it."""
        last = self.entries[-1]
        own = {name.lower() for name, _ in last.fields}
        return [
            name for entry, (name, _) in self._bare if entry is not last and name.lower() in own
        ]

    def sides(self, node: exp.Expr, name: str) -> list[Expression]:
        """The left and right column of USING (name)."""
        last, found = self.entries[-1], []
        for right in (False, True):
            side = [each for each in self._bare if (each[0] is last) == right]
            if (field := self._only(node, name, side)) is None:
                hint = suggest(name, (each for _, (each, _) in side), "columns")
                raise self._source.invalid(node, f"{name} is not on both sides", hint)
            found.append(field[1])
        return found

    def merge(self, name: str, value: Expression) -> None:
        """From now on the bare name means `value`."""
        self._bare = [
            (entry, (own, value if own.lower() == name.lower() else old))
            for entry, (own, old) in self._bare
            if entry is not self.entries[-1] or own.lower() != name.lower()
        ]

    def field(self, node: exp.Column) -> Field | None:
        """The field in this SELECT's own FROM."""
        self._source.take(node, "this", "table")
        return self._only(node, node.name, self._candidates(node.table))

    def find(self, node: exp.Column) -> Expression | None:
        field = self.field(node)
        return field[1] if field else None

    def find_outside(self, node: exp.Column) -> Expression | None:
        if self.outer is None or (node.table and self._candidates(node.table)):
            return None
        return self.outer.find(node) or self.outer.find_outside(node)

    def expand(self, node: exp.Expr, table: str) -> list[Field]:
        """The fields that * or table.* stands for."""
        if not (found := self._candidates(table)):
            raise self._no_table(node, table)
        return [field for _, field in found]

    def unknown(self, node: exp.Column, aliases: Collection[str]) -> Exception:
        names = self._names(node.table)
        if node.table and not names:
            return self._no_table(node, node.table)
        written = [each if each.isidentifier() else f'"{each}"' for each in (*names, *aliases)]
        hint = suggest(node.name, written, "columns")
        if node.this.args.get("quoted") and not hint.startswith("did"):
            hint = f"text goes in single quotes; {hint}"
        return self._source.invalid(node, f"there is no column {node.name}", hint)

    def spellings(self) -> dict[Expression, str]:
        """How each visible value is written in full."""
        found = self.outer.spellings() if self.outer else {}
        return found | {f[1]: _spell(entry, f) for entry in self.entries for f in entry.fields}

    def _names(self, table: str) -> list[str]:
        own = [name for _, (name, _) in self._candidates(table)]
        return own + (self.outer._names(table) if self.outer else [])

    def _candidates(self, table: str) -> list[tuple[Entry, Field]]:
        if not table:
            return self._bare
        named = (each for each in self.entries if each.name.lower() == table.lower())
        return [(entry, field) for entry in named for field in entry.fields]

    def _only(self, node: exp.Expr, name: str, among: list[tuple[Entry, Field]]) -> Field | None:
        """Where a subquery repeats a name, the first is meant."""
        matches = {e: field for e, field in reversed(among) if field[0].lower() == name.lower()}
        if len(matches) > 1:
            hint = f"write {' or '.join(_spell(*each) for each in reversed(matches.items()))}."
            raise self._source.invalid(node, f"{name} is in more than one table", hint)
        return next(iter(matches.values()), None)

    def _no_table(self, node: exp.Expr, table: str) -> Exception:
        if not table:
            return self._source.invalid(node, "the query names no table", "add FROM and a table.")
        hint = suggest(table, (each.name for each in self.entries), "tables in FROM")
        return self._source.invalid(node, f"there is no table {table} here", hint)


def _spell(entry: Entry, field: Field) -> str:
    name = field[0] if field[0].isidentifier() else f'"{field[0]}"'
    return f"{entry.name}.{name}" if entry.name else name
