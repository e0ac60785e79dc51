"""The grammar's relations: tables, joins, derived tables, set operations and subqueries."""

from dataclasses import dataclass, replace
from itertools import count

from tests.generated.data import COLUMNS, IDS, LINKED, PUBLIC
from tests.generated.scalars import EXACT, KINDS, Scalars

_SET_OPERATIONS = ["UNION ALL", "UNION", "INTERSECT", "EXCEPT", "EXCEPT ALL", "INTERSECT ALL"]
_ALIASES = ["c{}", "c{}", "c{}", '"Key {}"', '"it\'s ""{}"""']


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Rows:
    """A FROM clause and its conditions. `columns` and `ids` are pairs of SQL and kind.

    `ids` are the identifiers that name each row's owner, which an outer join has not padded.
    Rows that are not `private` are public or released. A `single` source has no join.
    """

    sql: str
    columns: tuple
    ids: tuple = ()
    private: bool = False
    where: tuple = ()
    single: bool = True

    def of(self, *kinds):
        return [sql for sql, kind in self.columns if kind in kinds]

    def filtered(self, *conditions):
        return replace(self, where=(*self.where, *conditions))

    def __str__(self):
        return f"FROM {self.sql}" + (f" WHERE {' AND '.join(self.where)}" if self.where else "")


class Relations(Scalars):
    """`room` is how many more joins, derived tables and subqueries the query may have."""

    def __init__(self, below, tame):
        super().__init__(below, tame)
        self.room = 1 + below(4)
        self.ctes = []
        self._numbers = count(1)

    def grows(self):
        self.room -= 1
        return self.room >= 0

    def alias(self):
        return self.pick(_ALIASES).format(next(self._numbers))

    def named(self, source, columns, private):
        """`source` under a new alias. `columns` has its own names and their kinds."""
        alias = f"t{next(self._numbers)}"
        pairs = [(f"{alias}.{name}", kind) for name, kind in columns]
        ids = tuple(each for each in pairs if each[1] in IDS)
        return Rows(f"{source} AS {alias}", tuple(p for p in pairs if p not in ids), ids, private)

    def rows(self, private, key=None):
        """A whole FROM and WHERE. With `key`, the rows have that kind of identifier."""
        rows = self.source(private, key)
        while self.one_in(2) and not rows.where and self.grows():
            rows = self._join(rows, key)
        return rows.filtered(self.condition(rows)) if self.one_in(2) else rows

    def source(self, private, key=None):
        """One table, derived table or use of a WITH query."""
        known = [
            (name, columns)
            for name, _, columns, owned in self.ctes
            if owned == private and (key is None or key in dict(columns))
        ]
        if known and self.one_in(2):
            return self.named(*self.pick(known), private)
        if self.one_in(2) and self.grows():
            return self._derived(private, key)
        tables = [t for t in (*LINKED, "survey") if key in (None, *COLUMNS[t])]
        table = self.pick(tables if private else PUBLIC)
        columns = [(n if n in IDS else quoted(n), kind) for n, kind in COLUMNS[table].items()]
        return self.named(quoted(table), columns, private)

    def _join(self, left, key):
        if not (left.private and left.ids) or self.one_in(4):
            right = self.source(private=False)
            kinds = ["JOIN", "LEFT JOIN", ","] + ([] if left.private else ["FULL JOIN"])
            kind, link = self.pick(kinds), self.comparison(left, right)
        else:
            mine, shared = self.pick(left.ids)
            right = self.source(True, shared)
            link = f"{mine} = {identifier(right, shared)}"
            kinds = ["JOIN", "LEFT JOIN", ",", "SEMI JOIN", "ANTI JOIN"]
            kinds += ["RIGHT JOIN"] * (key in (None, shared)) + ["FULL JOIN"] * (key is None)
            kind = self.pick(kinds)
            if left.single and kind != "," and self.one_in(3):
                return _joined(left, kind, right, f"USING ({shared})")
            if self.one_in(3):
                link += f" AND {self.comparison(left, right)}"
        if kind == ",":
            return _joined(left, kind, right, "").filtered(link)
        return _joined(left, kind, right, f"ON {link}")

    def comparison(self, left, right, op=None):
        """Compares a value of each side."""
        shared = [kind for kind in EXACT if left.of(kind) and right.of(kind)]
        if not shared:
            first, second = (self.pick(each.columns)[0] for each in (left, right))
            return f"({first} IS NULL) = ({second} IS NULL)"
        kind, op = self.pick(shared), op or self.pick(["=", "=", "<", ">=", "<>"])
        return f"{self.pick(left.of(kind))} {op} {self.pick(right.of(kind))}"

    def _derived(self, private, key):
        forms = [self._projection, self._grouping, self._windowed, self._distinct, self._combined]
        if private:
            key = key or self.pick(["pid", "pid", "oid", "lid"])
            forms.append(self._merged)
        else:
            forms += [self._release] * 4
        sql, columns = self.pick(forms)(private, key)
        if self.one_in(3):
            self.ctes.append((f"w{next(self._numbers)}", sql, columns, private))
            return self.named(self.ctes[-1][0], columns, private)
        return self.named(f"({sql})", columns, private)

    def _select(self, rows, key, values, before="", after=""):
        """A SELECT of the identifier `key` and of `values`, and its columns."""
        items = [(identifier(rows, key), key, key)] if key else []
        items += [(sql, self.alias(), kind) for sql, kind in values]
        listed = ", ".join(f"{sql} AS {name}" for sql, name, _ in items)
        return f"SELECT {before}{listed} {rows}{after}", [(name, kind) for _, name, kind in items]

    def values(self, rows, kinds=None):
        kinds = kinds or [self.kind(rows) for _ in range(1 + self.below(3))]
        return [(self.scalar(kind, rows, 1), kind) for kind in kinds]

    def _projection(self, private, key):
        rows = self.rows(private, key)
        extra = self.values(rows, ["real"]) if self.one_in(4) else []
        return self._select(rows, key, self.values(rows) + extra)

    def _grouping(self, private, key):
        rows = self.rows(private, key)
        keys = [] if self.one_in(2) else self.values(rows, [self.kind(rows)])
        kinds = [self.kind(rows), *[self.pick(KINDS) for _ in range(self.below(3))]]
        totals = [(self.aggregate(kind, rows, across=False), kind) for kind in kinds]
        by = ", ".join(str(n + 1) for n in range(len(keys) + bool(key))) or "()"
        having = f" HAVING {self.aggregate('int', rows, False)} > 1" if self.one_in(4) else ""
        return self._select(rows, key, keys + totals, after=f" GROUP BY {by}{having}")

    def _windowed(self, private, key):
        rows = self.rows(private, key)
        partition = [identifier(rows, key)] if key else []
        partition += [self.pick(rows.of(*EXACT))] if self.one_in(4) else []
        if self.one_in(3):
            test = f" QUALIFY {self.window('int', rows, partition)} <= {1 + self.below(2)}"
            return self._select(rows, key, self.values(rows), after=test)
        kind = self.kind(rows, KINDS)
        window = (self.window(kind, rows, partition), kind)
        return self._select(rows, key, [*self.values(rows), window])

    def _distinct(self, private, key):
        rows = self.rows(private, key)
        if self.one_in(2):
            return self._select(rows, key, self.values(rows), "DISTINCT ")
        on = f"DISTINCT ON ({identifier(rows, key) if key else self.pick(rows.of(*EXACT))}) "
        return self._select(rows, key, self.values(rows), on, f" ORDER BY {self.order(rows)}")

    def _combined(self, private, key):
        left, right = self.rows(private, key), self.rows(private, key)
        kinds = [self.kind(left) for _ in range(1 + self.below(2))]
        first, columns = self._select(left, key, self.values(left, kinds))
        second, _ = self._select(right, key, self.values(right, kinds))
        return f"{first} {self.pick(_SET_OPERATIONS)} {second}", columns

    def _merged(self, private, key):
        """After a full join, only the column that USING merges names the owner."""
        rows = _joined(
            self.source(True, key), "FULL JOIN", self.source(True, key), f"USING ({key})"
        )
        return self._select(replace(rows, ids=((key, key),)), key, self._plain(rows))

    def _plain(self, rows):
        return [(self.pick(rows.of(k)), k) for _, k in rows.columns[-3:]] + self.values(rows)

    def _release(self, private, key):
        rows = self.rows(private=True)
        keys = [] if self.one_in(4) else self.values(rows, [self.kind(rows)])
        kinds = ["int", *[self.kind(rows, KINDS) for _ in range(self.below(2))]]
        totals = [(self.aggregate(kind, rows, across=True), kind) for kind in kinds]
        after = " GROUP BY 1" if keys else ""
        if keys and self.one_in(4):
            after += " ORDER BY 2 DESC, 1 LIMIT 2"
        return self._select(rows, None, keys + totals, after=after)

    def subquery(self, kind, outer):
        """A subquery of this kind for each row of `outer`, or None if there is no room."""
        if not outer.sql or not self.grows():
            return None
        reach = self.pick(["own"] * 3 * bool(outer.ids) + ["public", "everyone"])
        if reach == "everyone" and kind != "bool":
            return self._released_value(kind, outer)
        if reach == "own":
            mine, key = self.pick(outer.ids)
            inner = self.rows(True, key)
            if kind == "bool" and self.one_in(4):
                return f"({mine} {self.word('not')}IN (SELECT {identifier(inner, key)} {inner}))"
            inner = inner.filtered(f"{identifier(inner, key)} = {mine}")
        else:
            inner = self.rows(private=False)
        if self.one_in(2):
            inner = inner.filtered(self.comparison(inner, outer))
        if kind == "bool":
            return self._test(inner, outer)
        if kind != "real" and self.one_in(3):
            value = self.scalar(kind, inner, 1)
            return f"(SELECT {value} {inner} ORDER BY {self.order(inner)} LIMIT 1)"
        return f"(SELECT {self.aggregate(kind, inner, across=False)} {inner})"

    def _test(self, inner, outer):
        form = self.pick(["EXISTS", "IN", "ANY", "ALL", "value"])
        if form == "EXISTS":
            return f"({self.word('not')}EXISTS (SELECT 1 {inner}))"
        kind = self.kind(inner)
        mine = self.scalar(kind, outer, 0)
        if form == "value":
            return (
                f"({mine} {self.word('op')} (SELECT {self.aggregate(kind, inner, False)} {inner}))"
            )
        test = f"{self.word('not')}IN" if form == "IN" else f"{self.word('op')} {form}"
        return f"({mine} {test} (SELECT {self.scalar(kind, inner, 1)} {inner}))"

    def _released_value(self, kind, outer):
        inner = self.rows(private=True)
        if correlated := self.one_in(2):
            inner = inner.filtered(self.comparison(inner, outer, "="))
        total = self.aggregate(kind, inner, across=True)
        # A sum for a key that nobody has is 0 if the key is listed, and otherwise NULL.
        settle = correlated and total.startswith("⟨coalesce")
        return f"coalesce((SELECT {total} {inner}), 0)" if settle else f"(SELECT {total} {inner})"


def identifier(rows, key):
    return next(sql for sql, kind in rows.ids if kind == key)


def _joined(left, kind, right, condition):
    ids = {"JOIN": left.ids + right.ids, ",": left.ids + right.ids, "RIGHT JOIN": right.ids}
    return Rows(
        f"{left.sql} {kind} {right.sql} {condition}".strip(),
        left.columns + (() if kind in ("SEMI JOIN", "ANTI JOIN") else right.columns),
        () if kind == "FULL JOIN" else ids.get(kind, left.ids),
        left.private,
        single=False,
    )
