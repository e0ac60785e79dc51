"""A Spark in this process, on a cluster, or behind Spark Connect."""

import os
from collections.abc import Mapping
from pathlib import Path

from hushroom._connections.addresses import expand
from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.recent import Recent
from hushroom._engines.spark import quoting, stored
from hushroom._engines.spark.arithmetic import SPARK_ARITHMETIC
from hushroom._engines.spark.session import SparkSession
from hushroom._engines.spark.settings import SETTINGS
from hushroom._engines.spark.starting import TITLE, new_session
from hushroom._plan.types import Type

_OWN = {
    # Privacy: the names of a table's folders must not decide a column's type.
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    # A table with a file left out would give a wrong answer, and say nothing.
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    # Otherwise each session has its own class loader, and compiles the same code again.
    "spark.sql.artifact.isolation.enabled": "false",
}


class SparkWarehouse:
    title, inline, opaque = TITLE, "", ""
    arithmetic: Arithmetic = SPARK_ARITHMETIC

    def __init__(self, url: str, options: Mapping[str, str], timeout: int, scratch: Path) -> None:
        self._url, self._options, self._timeout, self._scratch = url, options, timeout, scratch
        self.rehearsed = Recent[None](most=1024)

    def open(self) -> SparkSession:
        """Each request has a new session, which lists the tables' files anew."""
        url = expand(self._url).strip() or os.environ.get("SPARK_REMOTE", "")
        options = {name: expand(value) for name, value in self._options.items()}
        session = SparkSession(new_session(url, options, self._scratch), url, self._timeout)
        try:
            session.configure(SETTINGS | _OWN, options)
            if url and not url.startswith("local["):
                session.require_executor()
        except BaseException:
            session.close()
            raise
        return session

    def type_of(self, name: str, /) -> Type | None:
        return stored.type_of(name)

    def read(self, column: str, name: str, type_: Type, /) -> str:
        return stored.read(f"stored.{quoting.identifier(column)}", name, type_)

    def close(self) -> None:
        """A Spark in this process may be the caller's own, and so is left running."""
