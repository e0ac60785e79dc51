"""Whole queries: those that can be answered, and those that are not private."""

import re
from dataclasses import dataclass

from hypothesis import strategies as st

from tests.generated.relations import Relations, Rows, identifier
from tests.generated.scalars import EXACT, KINDS


@dataclass(frozen=True, repr=False)
class Query:
    """With `keys`, that many columns name a group, and listed groups may be shown empty."""

    text: str
    keys: int = 0
    ordered: bool = False

    @property
    def sql(self):
        return re.sub("⟨.*?⟩", "", self.text)

    @property
    def plain_sql(self):
        return re.sub("[⟨⟩]", "", self.text)

    def __repr__(self):
        return f"Query({self.text!r}, {self.keys}, {self.ordered})"


class Queries(Relations):
    def answerable(self):
        form = self.pick([self._totals] * 3 + [self._groups] * 6 + [self._listing, self._stacked])
        text, *shape = form()
        return Query(self._with(text), *shape)

    def _with(self, text):
        named = ", ".join(f"{name} AS ({sql})" for name, sql, *_ in self.ctes)
        return f"WITH {named} {text}" if named else text

    def _aggregates(self, rows):
        among = ["int", "int", "real", "real", self.kind(rows), self.kind(rows, KINDS)]
        kinds = [self.pick(among) for _ in range(1 + self.below(3))]
        return [(self.aggregate(kind, rows, rows.private), kind) for kind in kinds]

    def _totals(self):
        rows = self.rows(private=True)
        totals = self._aggregates(rows)
        if self.one_in(4):
            totals += self.values(Rows("", tuple(totals)))
        return (f"SELECT {', '.join(sql for sql, _ in totals)} {rows}",)

    def _listing(self):
        rows = self.rows(private=False)
        return (f"SELECT {', '.join(sql for sql, _ in self.values(rows))} {rows}",)

    def _stacked(self):
        sides = [self.rows(private=True), self.rows(private=self.one_in(2))]
        parts = [f"SELECT {self.aggregate('int', each, each.private)} {each}" for each in sides]
        return (f" {self.pick(['UNION ALL', 'UNION', 'EXCEPT'])} ".join(parts),)

    def _groups(self):
        rows = self.rows(private=not self.one_in(8))
        values = self.values(rows, [self.kind(rows) for _ in range(1 + self.below(2))])
        keys = [(self.alias(), kind) for _, kind in values]
        names = [name for name, _ in keys]
        items = [f"{sql} AS {name}" for (sql, _), name in zip(values, names, strict=True)]
        by = ", ".join(names)
        if subtotals := self.one_in(4):
            items.append(f"GROUPING({by})")
            sets = f"GROUPING SETS (({names[0]}), ({by}), ())"
            by = self.pick([f"ROLLUP ({by})", f"CUBE ({by})", sets])
        width, totals = len(items), self._aggregates(rows)
        items += [sql for sql, _ in totals]

        # What follows the noise sees the aggregates. Empty groups would change its results.
        noisy, having = Rows("", (("COUNT(*)", "int"), *totals)), []
        step = self.pick(["none", "none", "having", "scalar", "window", "limit"])
        if step == "having":
            having.append(self.scalar("bool", noisy, 1))
        elif step == "scalar":
            items.append(self.scalar(self.kind(noisy, KINDS), noisy, 1))
        elif step == "window" and not subtotals:
            groups = Rows("", (*noisy.columns, *keys))
            items.append(self.window(self.kind(noisy, KINDS), groups, names[: self.below(2)]))
        if step in ("scalar", "limit"):
            having.append("COUNT(*) > 0")
        text = f"SELECT {', '.join(items)} {rows} GROUP BY {by}"
        # The grand total of no rows is an empty group, which need not be shown.
        if having:
            text += f" HAVING {' AND '.join(having)}⟨ AND COUNT(*) > 0⟩"
        elif subtotals:
            text += "⟨ HAVING COUNT(*) > 0⟩"
        if ordered := step == "limit" or self.one_in(3):
            first = self.pick(noisy.of(*EXACT)) + self.word("direction")
            text += f" ORDER BY {', '.join([first, *(str(n + 1) for n in range(width))])}"
        if step == "limit":
            text += self.pick([" LIMIT 2", " LIMIT 3 OFFSET 1"])
        return text, width, ordered

    def leaking(self):
        """Sound parts, put together in one way that shows a person or lets them move others."""
        key = self.pick(["pid", "oid", "lid"])
        a, b, public = self.source(True, key), self.source(True, key), self.source(False)
        rows, mine, theirs = a.filtered(self.condition(a)), identifier(a, key), identifier(b, key)
        value, shown = self.pick(a.columns)[0], self.pick(public.columns)[0]
        match, order = self.comparison(a, b), self.order(a)
        join = self.pick(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"])
        counted = [
            f"{a.sql} {join} {b.sql} ON {match}",
            f"{a.sql} {join} {b.sql} ON {mine} = {theirs} OR {match}",
            f"{a.sql} {join} {b.sql} ON {mine} = {theirs} + 1",
            f"{a.sql}, {b.sql} WHERE {mine} <> {theirs}",
            f"{a.sql} WHERE {self.word('not')}EXISTS (SELECT 1 {b} WHERE {match})",
            f"{a.sql} WHERE 1 < (SELECT COUNT(*) {b} WHERE {theirs} < {mine})",
            f"{public.sql} LEFT JOIN {a.sql} ON {self.comparison(public, a)}",
            f"(SELECT {value} {rows} ORDER BY {order} LIMIT 3)",
            f"(SELECT {value} {rows} QUALIFY row_number() OVER (ORDER BY {order}) = 1)",
            f"(SELECT DISTINCT ON ({value}) {mine} {rows})",
            f"(SELECT {value} IS NULL {rows} UNION ALL SELECT {shown} IS NULL {public})",
        ]
        whole = [
            f"SELECT {value} {rows}",
            f"SELECT COUNT(*) {rows} GROUP BY {mine}",
            f"SELECT (SELECT {value} {rows} LIMIT 1)",
        ]
        return Query(self._with(self.pick(whole + [f"SELECT COUNT(*) FROM {c}" for c in counted])))


@st.composite
def _queries(draw, form, tame):
    return form(Queries(lambda n: draw(st.integers(0, n - 1)), tame))


tame_queries = _queries(Queries.answerable, tame=True)
wild_queries = _queries(Queries.answerable, tame=False)
leaking_queries = _queries(Queries.leaking, tame=True)


def several(queries):
    """Writing a data set takes time, so each is asked a few queries."""
    return st.lists(queries, min_size=4, max_size=4)
