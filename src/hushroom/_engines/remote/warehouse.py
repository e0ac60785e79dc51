"""What an engine outside this process must provide."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.recent import Recent
from hushroom._engines.session import Session
from hushroom._errors import InputError, InternalError, Refused
from hushroom._plan.schema import TableSchema
from hushroom._plan.types import Type


@dataclass(frozen=True)
class Place:
    """A table's name as the steward wrote it, or else a `path` of Parquet files."""

    name: str
    path: bool = False


@dataclass(frozen=True)
class Stored:
    """A table as it is now. `relation` follows FROM, and `columns` has the engine's own types.

    `folded` has the columns that the engine takes for equal in another case. The rows are
    `computed` if code of the owner's runs on them, as in a view. `files` changes when the
    table's files do, where one value in a file can defeat its reader. `family` names it and
    its partitions, however it was spelt. `cautions` are for the steward.
    """

    relation: str
    columns: Mapping[str, str]
    folded: Collection[str] = ()
    computed: bool = False
    files: str | None = None
    family: Collection[str] = ()
    cautions: Collection[str] = ()


class RemoteSession(Session, Protocol):
    def describe(self, place: Place) -> Stored:
        """From the catalog or a file's footer. Raises if the table cannot be read."""

    def tables(self) -> list[str]:
        """Tables and views that the user can read, each as SQL spells it."""

    def close(self) -> None:
        """Let go of the snapshot and of everything that was kept."""


class Warehouse(Protocol):
    """`title` is for messages. `inline` goes before a WITH query that is never worth storing.

    `deepest` is how many joins, groupings and windows it can be trusted to stack.
    """

    title: str
    inline: str
    deepest: int
    arithmetic: Arithmetic
    rehearsed: Recent[None]

    def open(self) -> RemoteSession:
        """Raises if the engine cannot be reached, or could not run a statement."""

    def stand_in(self, table: TableSchema) -> str:
        """What follows AS for a table of nobody's rows, which the planner cannot see through."""

    def type_of(self, stored: str, /) -> Type | None: ...

    def read(self, column: str, stored: str, type_: Type, /) -> str:
        """SQL that cannot fail, for a column of the table whose alias is `stored`, as `type_`."""

    def close(self) -> None: ...


class Rejected(InternalError):
    """A statement failed. `kind` is the engine's name for the fault, and quotes nothing."""

    def __init__(self, message: str, hint: str = "", *, code: str | None = None) -> None:
        super().__init__(message, hint, code=code)
        self.kind = message.partition("(")[2].partition(")")[0]


def rejected(title: str, kind: str) -> Rejected:
    return Rejected(
        f"{title} failed ({kind}). Its message may quote private data, and is held back",
        'the steward can run "hushroom check" to test the tables, and read the engine\'s own log.',
        code="engine_failed",
    )


def timed_out(title: str, seconds: int) -> Refused:
    return Refused(
        f"a statement was stopped in {title}, where the limit is {seconds:,} s",
        'simplify the query, or ask the steward about the dataset\'s "timeout".',
        code="time_limit",
    )


def unreadable(title: str, place: Place, why: str, hint: str) -> InputError:
    return InputError(f"{title} cannot read {place.name}: {why}", hint, code="bad_table")
