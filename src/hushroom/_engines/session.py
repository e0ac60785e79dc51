"""A connection to an engine, for statements in the SQL that all three share."""

from typing import Any, Protocol

from hushroom._engines.arithmetic import Arithmetic


class Session(Protocol):
    """Privacy: an engine's message can quote a cell, so no error from here carries one."""

    @property
    def arithmetic(self) -> Arithmetic: ...

    def fetch(self, query: str) -> list[tuple[Any, ...]]: ...

    def keep(self, name: str, query: str) -> str:
        """The name of a table of the query's rows, which only this session sees.

        Privacy: wherever one statement reads that table, it finds the same rows.
        `name` is a plain word. An earlier table that was kept under it may be gone.
        """


class Transcript:
    """Writes statements down, and runs none."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.statements: list[str] = []

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        self.statements.append(query)
        return []

    def keep(self, name: str, query: str) -> str:
        self.statements.append(f"CREATE TEMP TABLE {name} AS\n{query}")
        return name
