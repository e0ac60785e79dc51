"""A user of the server. The role says what they may do, and the grants say to what."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias, TypeVar, get_args

from pydantic import BaseModel, ConfigDict

from hushroom._errors import Refused

Role: TypeAlias = Literal["steward", "officer", "analyst", "auditor", "party"]
ROLES: tuple[Role, ...] = get_args(Role)
# These see what everyone has done with the datasets, rooms and surveys that they are granted.
OVERSEERS: tuple[Role, ...] = ("steward", "officer", "auditor")

_Value = TypeVar("_Value")


class _Frozen(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Slice(_Frozen):
    """A part of one table: these `columns`, where the SQL condition `rows` holds. None is all."""

    columns: list[str] | None = None
    rows: str | None = None


class Grant(_Frozen):
    """The use of one dataset. With `tables`, no other exists. With `queries`, only those run."""

    tables: dict[str, Slice] | None = None
    queries: list[str] | None = None

    def slice_of(self, table: str) -> Slice | None:
        return Slice() if self.tables is None else _named(self.tables, table)


class User(_Frozen):
    """`rooms` has the party that they act for in each, or None for an overseer.

    `subject` is their `sub` at the OpenID Connect issuer.
    """

    name: str
    role: Role
    datasets: dict[str, Grant] = {}
    rooms: dict[str, str | None] = {}
    surveys: list[str] = []
    subject: str | None = None

    @property
    def oversees(self) -> bool:
        return self.role in OVERSEERS

    def grant(self, dataset: str) -> Grant | None:
        return _named(self.datasets, dataset)

    def in_room(self, room: str) -> bool:
        return room.lower() in map(str.lower, self.rooms)

    def in_survey(self, survey: str) -> bool:
        return survey.lower() in map(str.lower, self.surveys)

    def party_in(self, room: str) -> str | None:
        return _named(self.rooms, room)

    def covers(self, other: "User") -> bool:
        """Whether they are granted every dataset, room and survey that `other` is."""
        return all(self.granted_each(other.datasets, other.rooms, other.surveys))

    def granted_each(
        self, datasets: Iterable[str], rooms: Iterable[str], surveys: Iterable[str]
    ) -> list[object]:
        return [
            *map(self.grant, datasets),
            *map(self.in_room, rooms),
            *map(self.in_survey, surveys),
        ]

    def refusal(self, what: str) -> Refused:
        hint = "ask the steward for one."
        if self.role == "steward":
            hint = f'run "hushroom user grant {self.name}" on the server\'s machine.'
        return Refused(f"{self.name} has no grant for {what}", hint, code="not_granted")


def _named(values: Mapping[str, _Value], name: str) -> _Value | None:
    return next((value for key, value in values.items() if key.lower() == name.lower()), None)
