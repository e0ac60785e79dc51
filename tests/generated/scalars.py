"""The grammar's typed expressions: scalars, aggregates and window functions.

A production is SQL with holes, such as `({int} + {int})`, each filled by an expression of
that kind. `num` is a double that any engine computes exactly, and `real` one that may be
rounded, so a tame query never groups or sorts by a `real`, nor compares it with a likely value.

Text in ⟨angle brackets⟩ is for plain DuckDB alone. It spells out a documented difference.
"""

import re

EXACT = ("int", "text", "dec", "num", "bool", "date", "ts")
KINDS = (*EXACT, "real")

_LITERALS = {
    "int": ["1", "2", "0", "3", "(-2)"],
    "dec": ["2.5", "1.00", "(-0.5)"],
    "num": ["0.5::DOUBLE", "2e0", "0e0"],
    "real": ["0.3e0"],
    "text": ["'a'", "'b'", "''", "'o''%ü'", "'{}'"],
    "bool": ["TRUE", "FALSE"],
    "date": ["DATE '2024-01-02'", "DATE '2024-02-29'"],
    "ts": ["TIMESTAMP '2024-01-01 01:00:01'"],
}
_WILD_LITERALS = {
    "int": ["9223372036854775807", "(-1)"],
    "dec": ["99999999999999999.9", "0.000000000001"],
    "num": ["1e308", "(-0e0)"],
    "date": ["DATE '9999-12-31'"],
    "ts": ["TIMESTAMP '0001-01-01 00:00:00'"],
}
_WORDS = {
    "op": ["=", "<", ">=", "<>", ">", "<="],
    "not": ["", "NOT "],
    "unit": ["month", "day", "year", "week", "hour", "quarter"],
    "direction": ["", " DESC", " NULLS FIRST", " DESC NULLS FIRST"],
    "fraction": ["0.5", "0.25", "0.75", "0", "1"],
}
# `{same}` is the kind being made, and `{any}` one kind throughout the production.
_CHOICES = [
    "coalesce({same}, {same})",
    "CASE WHEN {bool} THEN {same} ELSE {same} END",
    "CASE WHEN {bool} THEN {same} END",
]
_ORDERED = ["nullif({same}, {same})", "least({same}, {same})", "greatest({same}, {same})"]
_SCALARS = {
    "int": [
        *("({int} + {int})", "({int} - {int})", "({int} * {int})", "(- {int})", "abs({int})"),
        *("({int} // ⟨nonzero⟩({int}))", "({int} % ⟨nonzero⟩({int}))", "sign({int})"),
        *("length({text})", "strpos({text}, {text})", "TRY_CAST({text} AS BIGINT)"),
        *("CAST({num} AS BIGINT)", "CAST({dec} AS INTEGER)", "CAST({bool} AS INTEGER)"),
        *("month({date})", "isodow({date})", "hour({ts})", "date_diff('{unit}', {ts}, {ts})"),
    ],
    "dec": [
        *("({dec} + {dec})", "({dec} - {int})", "({dec} * {int})", "({dec} * {dec})"),
        *("abs({dec})", "round({dec})", "floor({dec})", "⟨TRY_⟩CAST({int} AS DECIMAL(4,1))"),
    ],
    "num": [
        *("({num} + {num})", "({num} - {dec})", "({num} * {int})", "(- {num})", "({int} / 2)"),
        *("ceil({num})", "round({num})", "CAST({dec} AS DOUBLE)", "({num} % ⟨nonzero⟩({int}))"),
    ],
    "real": [
        *("({num} / ⟨nonzero⟩({num}))", "({dec} / ⟨nonzero⟩({int}))", "({real} + {num})"),
        *("sqrt(⟨not_negative⟩({num}))", "ln(⟨nonzero(not_negative⟩({int})⟨)⟩)", "sin({real})"),
    ],
    "text": [
        *("({text} || {text})", "concat({text}, {int})", "upper({text})", "lower({text})"),
        *("substr({text}, {int}, 2)", "left({text}, {int})", "replace({text}, 'a', 'b')"),
        *("CAST({int} AS VARCHAR)", "CAST({date} AS VARCHAR)", "strftime({ts}, '%Y-%m')"),
        *("regexp_extract({text}, '[a-z]')", "dayname({date})"),
    ],
    "bool": [
        *["({any} {op} {any})"] * 4,
        *("({int} {op} {dec})", "({num} {op} {int})", "({date} {op} {ts})"),
        *("({real} < {num} + 0.0137)", "({any} IS {not}NULL)", "({any} IS DISTINCT FROM {any})"),
        *("({any} {not}BETWEEN {any} AND {any})", "({any} {not}IN ({any}, {any}))"),
        *("({int} {not}IN (1, 2, NULL))", "({text} IN ('a', 'b'))", "({text} {not}LIKE 'a%')"),
        *("({bool} AND {bool})", "({bool} OR {bool})", "({bool} OR {bool})", "(NOT {bool})"),
        *("({bool} IS {not}TRUE)", "({ts} - {ts} < INTERVAL 2 DAY)"),
    ],
    "date": ["CAST({ts} AS DATE)", "({date} + 7)", "last_day({date})"],
    "ts": ["date_trunc('{unit}', {ts})", "({ts} + INTERVAL 1 {unit})", "CAST({date} AS TIMESTAMP)"],
}
# These overflow or lose digits on everyday values, or show the sign of a zero.
_WILD_SCALARS = {
    "int": ["CAST({int} AS TINYINT)", "epoch_ms({ts})", "({date} - {date})"],
    "dec": [
        "CAST({num} AS DECIMAL(38,10))",
        "TRY_CAST({text} AS DECIMAL(18,3))",
        "({dec} % {dec})",
    ],
    "num": [
        "{real}",
        "pow({num}, {num})",
        "exp({num})",
        "TRY_CAST({text} AS DOUBLE)",
        "epoch({ts})",
    ],
    "text": ["CAST({num} AS VARCHAR)", "CAST({any} AS VARCHAR)", "lpad({text}, 5, {text})"],
    "bool": ["({text} LIKE {text})", "TRY_CAST({text} AS BOOLEAN)"],
    "date": ["make_date({int}, {int}, {int})", "TRY_CAST({text} AS DATE)", "({date} + {int})"],
    "ts": ["({ts} + {int} * INTERVAL 1 {unit})", "to_timestamp({num})"],
}

_EXTREMES = ["MIN({same})", "MAX({same})", "quantile_disc({same}, {fraction})"]
_ACROSS = {
    "int": [
        *("COUNT(*)", "COUNT({any})", "COUNT(DISTINCT {any})", "COUNT(DISTINCT {id})"),
        *("count_if({bool})", "SUM({int})", "SUM({int})", *_EXTREMES),
    ],
    "dec": ["SUM({dec})", "SUM({dec})", *_EXTREMES],
    "num": ["SUM({num})", "SUM({num})", *_EXTREMES],
    "real": [
        *("AVG({int})", "AVG({dec})", "AVG({num})", "AVG({real})", "SUM({real})"),
        *("var_pop({num})", "variance({int})", "stddev({dec})", "covar_pop({int}, {num})"),
        *("covar_samp({dec}, {int})", "⟨finite(⟩corr({int}, {num})"),
        *("median({int})", "quantile_cont({num}, {fraction})"),
        # An interpolated decimal may differ in its last place, so it gets places to spare.
        "median({dec} + 0.00000)",
    ],
    "date": _EXTREMES,
    "ts": _EXTREMES,
}
_WITHIN = {
    "int": ["SUM(DISTINCT {int})"],
    "real": ["AVG(DISTINCT {num})"],
    "text": ["MIN({text})", "MAX({text})"],
    "bool": ["bool_or({bool})", "bool_and({bool})"],
}
_RUNNING = {
    "int": ["COUNT(*)", "SUM({int})", "COUNT({any})", "MAX({int})"],
    "dec": ["SUM({dec})", "MIN({dec})"],
    "num": ["SUM({num})", "MAX({num})"],
    "real": ["AVG({num})", "AVG({int})", "var_pop({int})", "median({num})"],
}
_POSITIONAL = ["lag({same})", "lead({same}, 2)", "lag({same}, 1, {same})"]
_PICKS = ["first_value({same})", "last_value({same} IGNORE NULLS)", "nth_value({same}, 2)"]
_ROWS = ["ROWS 1 PRECEDING", "ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING", "ROWS UNBOUNDED PRECEDING"]
_HOLE = re.compile(r"\{(\w+)\}")


class Scalars:
    """Makes expressions over `rows`. `below(n)` makes each choice, and 0 is the simplest.

    A `tame` query has one right answer: it breaks its own ties, keeps its numbers small, and
    uses identifiers only to link and count. A subclass supplies `subquery`.
    """

    def __init__(self, below, tame):
        self.below, self.tame = below, tame

    def pick(self, options):
        return options[self.below(len(options))]

    def one_in(self, n):
        return self.below(n) == n - 1

    def word(self, name):
        return self.pick(_WORDS[name])

    def kind(self, rows, among=EXACT):
        """Usually one that `rows` has a column of."""
        present = [kind for _, kind in rows.columns if kind in among]
        return self.pick(present if present and not self.one_in(10) else among)

    def scalar(self, kind, rows, depth=2):
        choice = self.below(6) if depth else 0
        if choice == 5 and (nested := self.subquery(kind, rows)):
            return nested
        if choice < (1 if kind == "bool" else 3) and (depth == 0 or rows.of(kind)):
            return self._leaf(kind, rows)
        options = _SCALARS[kind] + _CHOICES + (_ORDERED if kind in EXACT else [])
        options += [] if self.tame else _WILD_SCALARS.get(kind, [])
        return self.fill(self._production(options, kind, rows), kind, rows, depth - 1)

    def _production(self, options, same, rows):
        """Usually one whose holes the columns can fill, since constants test little."""
        usable = {kind for _, kind in rows.columns} | {"bool", "any", "id", *_WORDS}
        usable |= {"dec", "num", "real"} if "int" in usable else set()
        usable |= {"same"} if same in usable else set()
        fitting = [each for each in options if usable.issuperset(_HOLE.findall(each))]
        return self.pick(fitting if fitting and not self.one_in(12) else options)

    def condition(self, rows):
        """For WHERE. Often a subquery, and seldom false on every row."""
        if self.one_in(2) and (nested := self.subquery("bool", rows)):
            return nested
        return self.pick(["{}", "({} IS NOT FALSE)"]).format(self.scalar("bool", rows))

    def fill(self, production, same, rows, depth):
        kinds = {"same": same, "any": self.kind(rows) if "{any}" in production else None}

        def hole(match):
            if match[1] in _WORDS:
                return self.word(match[1])
            if match[1] == "id":
                return self.pick(rows.ids or rows.columns)[0]
            return self.scalar(kinds.get(match[1], match[1]), rows, depth)

        return _HOLE.sub(hole, production)

    def _leaf(self, kind, rows):
        columns = rows.of(kind)
        if kind == "int" and rows.ids and not self.tame and self.one_in(12):
            return self.pick(rows.ids)[0]
        if columns and not self.one_in(6):
            return self.pick(columns)
        if kind in ("dec", "num", "real") and rows.of("int") and not self.one_in(3):
            target = "DECIMAL(18,1)" if kind == "dec" else "DOUBLE"
            return f"CAST({self.pick(rows.of('int'))} AS {target})"
        if kind == "bool" and not self.one_in(4):
            sql, other = self.pick(rows.columns)
            if other != "real":
                return f"({sql} {self.word('op')} {self.pick(_LITERALS[other])})"
        return self.pick(_LITERALS[kind] + ([] if self.tame else _WILD_LITERALS.get(kind, [])))

    def aggregate(self, kind, rows, across):
        """One that is `across` people is released. Any other is exact."""
        options = _ACROSS.get(kind, []) + ([] if across else _WITHIN.get(kind, []))
        if options and (kind == "real" or not self.one_in(10)):
            call = self.fill(self._production(options, kind, rows), kind, rows, depth=1)
        else:
            call = self._choice_of_value(kind, rows, across)
        if self.one_in(5):
            call += f" FILTER (WHERE {self.scalar('bool', rows, 1)})"
        if call.startswith("⟨finite("):
            return f"{call}⟨)⟩"
        # Of no values, these are 0 here and NULL in plain DuckDB.
        zero = call.startswith("count_if") or (across and call.startswith("SUM"))
        return f"⟨coalesce(⟩{call}⟨, 0)⟩" if zero else call

    def _choice_of_value(self, kind, rows, across):
        """Plain DuckDB is told to give a tie to the least value."""
        value, by = self._leaf(kind, rows), self.pick(rows.columns)
        varies = any(sql in value for sql, _ in (*rows.columns, *rows.ids))
        least, last = (f"⟨ ORDER BY {value}⟩", f"⟨, {value}⟩") if varies else ("", "")
        if across or by[1] == "real":
            return f"mode({value}{least})"
        return self.pick(
            [
                f"mode({value}{least})",
                f"arg_min({value}, {by[0]}{least})",
                f"first({value} ORDER BY {by[0]} DESC{last})",
            ]
        )

    def order(self, rows):
        """In a tame query, only rows that agree on every exact column tie."""
        exact = [sql for sql, kind in rows.columns if kind != "real" or not self.tame]
        keys = [self.pick(exact) + self.word("direction")]
        return ", ".join(keys + (exact + [sql for sql, _ in rows.ids] if self.tame else []))

    def window(self, kind, rows, partition):
        by = f"PARTITION BY {', '.join(partition)} " if partition else ""
        running = _RUNNING.get(kind, ["MIN({same})"])
        families = [(running, ["", *_ROWS])]
        if kind != "real":
            families += [(_POSITIONAL, [""]), (_PICKS, ["", *_ROWS])]
        if kind == "int":
            families += [(["row_number()", "rank()", "dense_rank()", "ntile(2)"], [""])] * 2
        calls, frames = self.pick(families)
        call = self.fill(self.pick(calls), kind, rows, depth=0)
        if calls is running and self.one_in(2):
            reach = [f"ORDER BY {each} RANGE 2 PRECEDING" for each in rows.of("int", "dec")]
            reach += [f"ORDER BY {each} RANGE INTERVAL 1 DAY PRECEDING" for each in rows.of("ts")]
            return f"{call} OVER ({by}{self.pick(['', *reach])})"
        return f"{call} OVER ({by}ORDER BY {self.order(rows)} {self.pick(frames)})"
