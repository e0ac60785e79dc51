"""The top of the workspace file."""

import re
import warnings
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from hushroom._catalog.policy import Name, Settings
from hushroom._catalog.rooms import RoomSettings
from hushroom._catalog.settings import Address, DatasetSettings, Section, Version
from hushroom._catalog.surveys import SurveyName, SurveySettings


def _checked_schema(name: str) -> str:
    if not re.fullmatch("(?!pg_)[a-z_][a-z0-9_]{0,62}", name):
        raise ValueError("use up to 63 small letters, digits and _, with no digit or pg_ first")
    return name


# Pydantic warns that `schema` hides a method of its own, which it has deprecated.
with warnings.catch_warnings(action="ignore", category=UserWarning):

    class LedgerSettings(Settings):
        url: Address = Field(repr=False)
        schema: Annotated[str, AfterValidator(_checked_schema)] = "hushroom"  # type: ignore[assignment]


class WorkspaceSettings(Settings):
    version: Version
    ledger: LedgerSettings | None = None
    datasets: Annotated[dict[Name, DatasetSettings], Section] = {}
    rooms: Annotated[dict[Name, RoomSettings], Section] = {}
    surveys: Annotated[dict[SurveyName, SurveySettings], Section] = {}

    @model_validator(mode="after")
    def _has_something(self) -> "WorkspaceSettings":
        if not (self.datasets or self.rooms or self.surveys):
            raise ValueError('add "datasets:", "rooms:" or "surveys:", with at least one under it')
        return self
