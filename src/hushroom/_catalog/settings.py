"""The shape of a dataset in the workspace file."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hushroom._catalog.policy import Name, Policy, Settings
from hushroom._plan import types
from hushroom._plan.types import Type

FORMAT_VERSION = 1
DEFAULT_TIMEOUT = 600

_TYPES = {
    **dict.fromkeys(("integer", "int", "bigint"), types.INTEGER),
    **dict.fromkeys(("number", "float", "double"), types.NUMBER),
    **dict.fromkeys(("text", "string", "varchar"), types.TEXT),
    **dict.fromkeys(("boolean", "bool"), types.BOOLEAN),
    **dict.fromkeys(("timestamp", "datetime"), types.TIMESTAMP),
    "date": types.DATE,
    "decimal": types.decimal(18, 3),
}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "whitespace": " "}


def parse_type(name: str) -> Type:
    """The type that a steward's word for it means.

    >>> str(parse_type("DECIMAL(10, 2)"))
    'decimal(10,2)'
    """
    name = name.lower().replace(" ", "")
    if name in _TYPES:
        return _TYPES[name]
    sized = re.fullmatch(r"(?:decimal|numeric)\((\d{1,2}),(\d{1,2})\)", name)
    if sized and max(1, int(sized[2])) <= int(sized[1]) <= types.MAX_PRECISION:
        return types.decimal(int(sized[1]), int(sized[2]))
    raise ValueError(
        "the types are integer, number, text, boolean, date, timestamp and decimal(digits,places), "
        'which needs quotes inside braces: {type: "decimal(10,2)"}'
    )


def _checked_address(address: str) -> str:
    if not re.fullmatch(r"https?://[!-~]+", address):
        raise ValueError("it should be an address that starts with https:// or http://")
    return address


def _checked_delimiter(delimiter: str) -> str:
    if delimiter not in _DELIMITERS and not re.fullmatch(r"[^\w\"\r\n\x00]", delimiter):
        raise ValueError('it should be one punctuation mark in quotes, "tab" or "whitespace"')
    return delimiter


def _checked_version(version: int) -> int:
    if version != FORMAT_VERSION:
        raise ValueError(f"this release reads version {FORMAT_VERSION}; upgrade to read another")
    return version


Version = Annotated[int, AfterValidator(_checked_version)]
TypeName = Annotated[str, AfterValidator(lambda name: str(parse_type(name)))]
Address = Annotated[str, Field(min_length=1, max_length=4000, pattern=r"^[^\x00]*$")]
# A key with nothing after it is an empty section.
Section = BeforeValidator(lambda value: {} if value is None else value)


class ColumnSettings(Settings):
    type: TypeName | None = None
    values: Annotated[list[str | None], Field(min_length=1)] | None = None
    range: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    key: bool = False
    quasi_identifier: bool = False


class KeyPathSettings(Settings):
    via: str
    references: str


class FileSettings(Settings):
    """Where a table's files are, and how to read them where that cannot be detected."""

    path: Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
    header: bool | None = None
    names: Annotated[list[Name], Field(min_length=1)] | None = None
    skip_rows: Annotated[int, Field(ge=0, le=150)] | None = None
    delimiter: Annotated[str, AfterValidator(_checked_delimiter)] | None = None
    sheet: str | None = None
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    missing: list[Annotated[str, Field(pattern=r"^[^\x00]*$")] | None] | None = None

    @property
    def separator(self) -> str | None:
        return self.delimiter and _DELIMITERS.get(self.delimiter, self.delimiter)

    @property
    def shape(self) -> str:
        """The settings that decide which cell is in which column."""
        return ascii((self.header, self.names, self.skip_rows, self.separator, self.sheet))

    @property
    def reading(self) -> str:
        """All that decides which rows the table has, besides its files' contents and types."""
        return ascii((self.path, self.shape, self.decimal_mark, self.date_order, self.missing))


class TableSettings(FileSettings):
    """`table` is its name in a database, if that differs from its name here."""

    path: Annotated[str, Field(pattern=r"^[^\x00]*$")] = ""
    table: Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")] | None = None
    person: KeyPathSettings | str | None = None
    one_row_per_person: bool = False
    public: bool = False
    max_rows_per_person: Annotated[int, Field(ge=1, le=10**12)] | None = None
    columns: Annotated[dict[str, Annotated[ColumnSettings, Section]], Section] = {}

    @property
    def shape(self) -> str:
        return super().shape + (ascii(self.table) if self.table else "")

    @model_validator(mode="after")
    def _says_whose_rows_they_are(self) -> "TableSettings":
        private = self.person is not None or self.one_row_per_person
        if not private and not self.public:
            raise ValueError(
                'say whose rows these are, with "person: COLUMN", '
                '"one_row_per_person: true" or "public: true"'
            )
        if self.public and (private or self.max_rows_per_person):
            raise ValueError("a public table has no person; remove one of the two settings")
        if self.one_row_per_person and self.max_rows_per_person not in (None, 1):
            raise ValueError("one_row_per_person contradicts max_rows_per_person; remove one")
        return self


class DatasetSettings(Settings):
    unit: Name = "person"
    engine: Literal["duckdb", "postgres", "spark"] = "duckdb"
    url: Address | None = Field(default=None, repr=False)
    timeout: Annotated[int, Field(ge=1, le=7 * 86_400)] | None = None
    options: Annotated[dict[str, str], Section] = Field(default={}, repr=False)
    tables: Annotated[dict[Name, TableSettings], Field(min_length=1)]
    policy: Policy = Policy()
    webhook: Annotated[str, AfterValidator(_checked_address)] | None = None
