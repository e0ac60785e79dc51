"""Binds `?`, `$1`, `$name`, `:name` and `@name` to values, which are never read as SQL."""

import datetime as dt
import math
import numbers
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TypeAlias

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from hushroom._errors import InputError, Position, suggest

Parameters: TypeAlias = Mapping[str, object] | Sequence[object]

MAX_VALUES = 10_000
MAX_CHARACTERS = 1_000_000

# No query can hold this character, so no name can be mistaken for a parameter.
_MARK = "\x00"
_WRITTEN = re.compile(r"\?|\$\d+|[$:@][^\W\d]\w*")
_KINDS = "text, a finite number, a boolean, a date, a datetime or None, or a list of them for IN"


def _bad(message: str, hint: str, position: Position | None = None) -> InputError:
    return InputError(message, hint, code="bad_parameter", position=position)


class Bindings:
    """The values for one query, by lower-case name or by position from 1."""

    def __init__(self, given: Parameters | None) -> None:
        if isinstance(given, Mapping):
            named = {str(name).lower().lstrip("$:@"): value for name, value in given.items()}
        elif given is None or isinstance(given, list | tuple):
            named = {str(n + 1): value for n, value in enumerate(given or ())}
        else:
            raise _bad("the parameters are neither a list nor a dict", "pass one of those.")
        self._lists = {name for name, v in named.items() if isinstance(v, list | tuple)}
        listed = {n: v if isinstance(v, list | tuple) else [v] for n, v in named.items()}
        if sum(map(len, listed.values())) > MAX_VALUES:
            raise _bad(f"there are more than {MAX_VALUES:,} values", "join to a table instead.")
        self._values = {n: [_literal(n, v) for v in values] for n, values in listed.items()}
        self._places: dict[str, Position] = {}

    def __str__(self) -> str:
        """The values as SQL, for the log."""
        return ", ".join(
            f"{name} = {', '.join(each.sql(dialect='duckdb') for each in values)}"
            for name, values in sorted(self._values.items())
        )

    def mark(self, tokens: list[Token], text: str) -> list[Token]:
        """Turn each parameter into a name, which every dialect parses in the same way."""
        marked: list[Token] = []
        questions, end = 0, 0
        for token in tokens:
            if token.start < end:
                continue
            found = _WRITTEN.match(text, token.start)
            follows_name = re.match(r'[\w"\]]', text[max(0, token.start - 1) : token.start])
            quoted = "STRING" in token.token_type.name
            if not found or quoted or (follows_name and found[0][0] == ":"):
                marked.append(token)
                continue
            questions, end = questions + (found[0] == "?"), found.end()
            name = str(questions) if found[0] == "?" else found[0][1:].lower()
            self._places.setdefault(name, Position.within(text, token.start, end))
            parts = [(TokenType.IDENTIFIER, _MARK + name)]
            if marked and marked[-1].token_type is TokenType.IN:
                self._require_list(name)
            if marked and marked[-1].token_type in (TokenType.IN, TokenType.INTERVAL):
                parts = [(TokenType.L_PAREN, "("), *parts, (TokenType.R_PAREN, ")")]
            marked += [Token(*part, token.line, token.col, token.start, end - 1) for part in parts]
        self._check_names()
        return marked

    def fill(self, tree: exp.Expr) -> None:
        for mark in [each for each in tree.find_all(exp.Identifier) if _MARK in each.name]:
            name, node = mark.name.removeprefix(_MARK), mark.parent
            place = self._places.get(name)
            if not isinstance(node, exp.Column) or node.table or name not in self._values:
                hint = "write names of tables and columns in the query itself."
                raise _bad("a parameter can only stand for a value", hint, place)
            values = [each.copy() for each in self._values[name]]
            for each in values:
                each.meta.update(mark.meta)
            if name not in self._lists:
                node.replace(values[0])
            elif values and isinstance(node.parent, exp.In) and node.arg_key == "expressions":
                node.replace(values)
            else:
                hint = f"write IN ${name}, and give at least one value."
                raise _bad(f"the parameter {name} is a list, which does not fit here", hint, place)

    def _require_list(self, name: str) -> None:
        if name not in self._lists and any("," in each.name for each in self._values.get(name, ())):
            hint = f"give a list, or repeat --set {name}=VALUE for each. For one text, write =."
            raise _bad(f"the parameter {name} is one text with commas", hint, self._places[name])

    def _check_names(self) -> None:
        for name, place in self._places.items():
            if name not in self._values:
                hint = f"give it with --set {name}=VALUE, or in `parameters`."
                raise _bad(f"the parameter {name} has no value", hint, place)
        for name in sorted(self._values.keys() - self._places.keys()):
            hint = suggest(name, self._places, "parameters") if self._places else "leave it out."
            raise _bad(f"the query has no parameter {name[:60]}", hint)


def _literal(name: str, value: object) -> exp.Expr:
    """A whole number is wrapped in a cast, so that ORDER BY cannot take it for a position."""
    match value:
        case None:
            return exp.Null()
        case bool():
            return exp.Boolean(this=value)
        case str() if len(value) <= MAX_CHARACTERS and not re.search("[\0\ud800-\udfff]", value):
            return exp.Literal.string(value)
        case numbers.Integral() if -(2**63) <= int(value) < 2**63:
            return _typed(str(int(value)), "BIGINT")
        case Decimal() if value.is_finite() and abs(value.adjusted()) < 30:
            places = max(0, -int(value.as_tuple().exponent))
            digits = max(value.adjusted() + 1, 1) + places
            return _typed(f"{value:f}", f"DECIMAL({digits},{places})" if digits <= 38 else "DOUBLE")
        case float() if math.isfinite(value):
            return _typed(repr(float(value)), "DOUBLE")
        case dt.datetime():
            moment = value.astimezone(dt.UTC).replace(tzinfo=None) if value.tzinfo else value
            return _typed(moment.isoformat(" "), "TIMESTAMP")
        case dt.date():
            return _typed(value.isoformat(), "DATE")
    raise _bad(f"the value of the parameter {name[:60]} cannot be used", f"give {_KINDS}.")


def _typed(text: str, type_: str) -> exp.Expr:
    return exp.Cast(this=exp.Literal.string(text), to=exp.DataType.build(type_))
