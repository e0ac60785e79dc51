"""The shape of a survey in the workspace file, and the terms that follow from it."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from hushroom import local
from hushroom._catalog.policy import Name, Settings


def _fits_an_address(name: str) -> str:
    if "/" in name or not name.strip("."):
        raise ValueError("its name is part of an address, so leave out / and use more than dots")
    return name


SurveyName = Annotated[Name, AfterValidator(_fits_an_address)]
_Number = Annotated[Decimal, Field(ge=-(10**15), le=10**15, decimal_places=12)]
_Ends = Annotated[list[_Number], Field(min_length=2, max_length=2)]


class GridSettings(Settings):
    latitude: _Ends
    longitude: _Ends
    rows: Annotated[int, Field(ge=1)]
    columns: Annotated[int, Field(ge=1)]


class SurveySettings(Settings):
    """`open` and `max_reports` are the collector's own affair, and no part of the terms."""

    epsilon: _Number
    values: Annotated[list[str], Field(min_length=1)] | None = None
    range: _Ends | None = None
    grid: GridSettings | None = None
    open: bool = False
    max_reports: Annotated[int, Field(ge=0, le=10**10)] = 10_000_000

    @model_validator(mode="after")
    def _suits_a_client(self) -> "SurveySettings":
        if sum(each is not None for each in (self.values, self.range, self.grid)) != 1:
            raise ValueError('say what is asked, with one of "values", "range" and "grid"')
        try:
            self.terms("")
        except local.Error as error:
            raise ValueError(error.message) from None
        return self

    def terms(self, name: str) -> local._Terms:
        asked = self.model_dump(include={"epsilon", "values", "range", "grid"}, exclude_none=True)
        return local._Terms({"version": local._TERMS_VERSION, "survey": name} | _spelt(asked))


def _spelt(value: Any) -> Any:
    """Each number has one spelling, or writing 1.0 for 1 would make every device pay again.

    >>> _spelt({"range": [Decimal("-0.0"), Decimal("1.50e3")]})
    {'range': ['0', '1500']}
    """
    if isinstance(value, dict):
        return {name: _spelt(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_spelt, value))
    return format(value.normalize() + 0, "f") if isinstance(value, Decimal) else value
