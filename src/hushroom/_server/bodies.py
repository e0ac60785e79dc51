"""What requests hold. An unknown key is an error, and none names who is asking."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictFloat, StrictInt

from hushroom._workspace.terms import Wishes

_TAGS: dict[str, Callable[[str], object]] = {
    "date": dt.date.fromisoformat,
    "timestamp": dt.datetime.fromisoformat,
    "decimal": Decimal,
}


def _untagged(value: Any, listed: bool = False) -> Any:
    if isinstance(value, list) and not listed:
        return [_untagged(each, True) for each in value]
    if not isinstance(value, dict | list):
        return value
    try:
        ((tag, text),) = dict(value).items()
        return _TAGS[tag](text + "")
    except (ValueError, KeyError, TypeError, ArithmeticError):
        raise ValueError('it should be plain, or as in {"date": "2026-01-31"}') from None


Text: TypeAlias = Annotated[str, Field(max_length=2_000_000)]
Name: TypeAlias = Annotated[str, Field(max_length=300)]
Names: TypeAlias = Annotated[list[Name], Field(max_length=1000)]
Number: TypeAlias = StrictInt | StrictFloat | Name
Value: TypeAlias = Annotated[
    Any,
    AfterValidator(lambda value: _untagged(value)),
    Field(
        description='A JSON value, or {"date": …}, {"timestamp": …} or {"decimal": …}, or a list.'
    ),
]
Entry: TypeAlias = Annotated[int, Field(ge=0, lt=2**62)]
PageSize: TypeAlias = Annotated[int, Field(ge=1, le=500)]
Rows: TypeAlias = Literal["json", "csv", "xlsx", "parquet"]
Pages: TypeAlias = Literal["json", "html", "csv"]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Question(Body):
    sql: Text = Field(examples=["SELECT COUNT(*) FROM customers"])
    epsilon: Number | None = None
    preset: Name | None = None
    within: Number | None = None
    delta: Number | None = None
    noise: Name = "auto"
    parameters: dict[Name, Value] | list[Value] | None = None
    dialect: Name = "duckdb"
    fresh: bool = False

    def wishes(self) -> Wishes:
        accuracy = self.epsilon, self.preset, self.within, self.delta
        return Wishes(*accuracy, self.noise, self.dialect, self.parameters)


class OfDataset(Body):
    dataset: Name | None = None


class Dates(Body):
    period: Name | None = None
    on: Name | None = None
    since: Name | None = None
    until: Name | None = None
    format: Pages = "json"

    def span(self) -> dict[str, str | None]:
        return self.model_dump(include={"period", "on", "since", "until"})
