"""The shape of a clean room in the workspace file."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from hushroom._catalog.policy import Epsilon, Name, Person, Settings, Share, fold_name
from hushroom._catalog.settings import FileSettings, Section, TableSettings, TypeName

Use: TypeAlias = Literal["join", "filter", "group", "aggregate"]
Scalar: TypeAlias = Literal["date", "integer", "number", "text"]
Count = Annotated[int, Field(ge=0, le=10**9)]
# The intake pins a table's types under its path, so a table with none needs a fixed stand-in.
_UPLOADED = "(uploaded)"


def _checked_parameter(kind: Any) -> Any:
    listed = isinstance(kind, list) and kind and all(isinstance(each, str) for each in kind)
    if not listed and kind not in get_args(Scalar):
        raise ValueError("it should be date, integer, number, text or a list of allowed values")
    return kind


def _checked_parameter_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w{0,59}", name, re.ASCII):
        raise ValueError("a parameter's name has letters, digits and _, and starts with a letter")
    return name.lower()


Parameter = Annotated[Scalar | list[str], BeforeValidator(_checked_parameter)]
Parameters: TypeAlias = dict[Annotated[str, AfterValidator(_checked_parameter_name)], Parameter]


class MatchSettings(Settings):
    """`region` is the country of phone numbers that name none."""

    column: Name
    kind: Literal["email", "phone", "id"]
    hashed: Literal["sha256", "token"] | None = None
    region: Annotated[str, Field(pattern="^[A-Za-z]{2}$")] | None = None
    uid2: bool = False

    @property
    def way(self) -> tuple[str, bool, bool]:
        """Two tables find the same person in each other only if they agree on this."""
        return self.kind, self.hashed == "token", self.uid2


class RoomColumn(Settings):
    """With no `use` given it has them all, and with an empty one it is never taken in."""

    type: TypeName | None = None
    key: bool = False
    use: list[Use] | None = None


class RoomTable(FileSettings):
    """With no `path`, its party uploads it."""

    path: Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")] | None = None  # type: ignore[assignment]
    match: MatchSettings | None = None
    public: bool = False
    key: Name | None = None
    dataset: Name | None = None
    columns: Annotated[dict[str, Annotated[RoomColumn, Section]], Section] = {}

    @model_validator(mode="after")
    def _says_whose_rows_they_are(self) -> "RoomTable":
        if self.public == (self.match is not None):
            raise ValueError('give it either "match: {column: …, kind: …}" or "public: true"')
        return self

    def column(self, name: str) -> RoomColumn:
        found = (c for n, c in self.columns.items() if n.strip().lower() == name.lower())
        own = next(found, RoomColumn())
        return own.model_copy(update={"key": own.key or name.lower() == (self.key or "").lower()})

    def as_table(self) -> TableSettings:
        """The same files as a dataset would have them. An identifier is always read as text."""
        types = {name: each.type for name, each in self.columns.items()}
        for name, type_ in ((self.key, None), (self.match and self.match.column, "text")):
            if name:
                spelt = next((n for n in types if n.lower() == name.lower()), name)
                types[spelt] = type_ or types.get(spelt)
        return TableSettings.model_validate(
            self.model_dump(include=set(FileSettings.model_fields))
            | {"path": self.path or _UPLOADED}
            | {"public": self.public, "person": self.match and self.match.column}
            | {"columns": {name: {"type": each} for name, each in types.items()}}
        )


class PartySettings(Settings):
    tables: Annotated[dict[Name, RoomTable], Section] = {}
    min_cohort: Count | None = None


class Template(Settings):
    """Its own `sql`, or a `ready` one with the tables and columns that it is `using`."""

    sql: str | None = None
    parameters: Annotated[Parameters, Section] = {}
    ready: Name | None = None
    using: Annotated[dict[str, Any], Section] = {}

    @model_validator(mode="after")
    def _has_one_source(self) -> "Template":
        if (self.sql is None) == (self.ready is None):
            raise ValueError('give it either "sql" or "ready"')
        if self.parameters if self.ready else self.using:
            raise ValueError('"parameters" goes with "sql", and "using" with "ready"')
        return self


class RoomPolicy(Settings):
    min_cohort: Count = 100
    max_risk: Share = Decimal("0.09")
    dominance_people: Annotated[int, Field(ge=1, le=10)] = 2
    dominance_share: Annotated[Share, Field(ge=Decimal("0.5"))] = Decimal("0.9")
    dominance_margin: Annotated[Decimal, Field(ge=0, le=1)] = Decimal("0.1")
    runs_per_month: Count = 40
    max_withheld_runs: Annotated[Count, Field(ge=1)] = 10
    uploads_per_month: Annotated[Count, Field(ge=1)] = 10
    retention_days: Annotated[int, Field(ge=1, le=36_500)] = 400
    ad_hoc: bool = False
    output_review: bool = False
    max_previews: Count = 8
    preview_epsilon: Epsilon = Decimal("0.5")


class RoomSettings(Settings):
    """`operator` is whoever runs the machine, and so could read its files."""

    parties: Annotated[dict[Person, Annotated[PartySettings, Section]], Field(min_length=1)]
    templates: Annotated[dict[Name, Template], Section] = {}
    policy: Annotated[RoomPolicy, Section] = RoomPolicy()
    operator: Person | None = None

    @field_validator("parties", mode="before")
    @classmethod
    def _has_distinct_parties(cls, given: Any) -> Any:
        if isinstance(given, dict) and len(set(map(fold_name, given))) < len(given):
            raise ValueError("names match in any case, so rename one of the parties")
        return given

    @model_validator(mode="after")
    def _can_match(self) -> "RoomSettings":
        names = [name.lower() for party in self.parties.values() for name in party.tables]
        if repeated := sorted(name for name in names if names.count(name) > 1):
            raise ValueError(f"there are two tables called {repeated[0]}; rename one")
        ways = {each.way for each in self.matches}
        if not ways:
            raise ValueError('give a party a table with "match"')
        if len(ways) > 1:
            # One person would count as two, and would match nobody.
            raise ValueError(
                'every "match" needs the same "kind" and "uid2", and either all or none are tokens'
            )
        return self

    @property
    def tables(self) -> dict[str, tuple[str, RoomTable]]:
        """Each table with its party."""
        return {n: (p, t) for p, party in self.parties.items() for n, t in party.tables.items()}

    @property
    def matches(self) -> list[MatchSettings]:
        return [table.match for _, table in self.tables.values() if table.match]

    @property
    def floor(self) -> int:
        """The strictest of the room's and its parties' own."""
        return max(self.policy.min_cohort, *(p.min_cohort or 0 for p in self.parties.values()))
