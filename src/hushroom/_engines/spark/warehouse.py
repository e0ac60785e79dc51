"""A Spark in this process, on a cluster, or behind Spark Connect."""

import os
from collections.abc import Mapping
from pathlib import Path

from hushroom._connections.addresses import expand
from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.recent import Recent
from hushroom._engines.relations import ROW_NUMBER
from hushroom._engines.spark import quoting, stored
from hushroom._engines.spark.arithmetic import SPARK_ARITHMETIC
from hushroom._engines.spark.session import SparkSession
from hushroom._engines.spark.settings import SETTINGS
from hushroom._engines.spark.starting import TITLE, new_session
from hushroom._plan.schema import TableSchema
from hushroom._plan.types import Type

_RUNNING = {
    # Privacy: this rule skips a stage whose input is empty, and with it any fault of that stage.
    "spark.sql.adaptive.optimizer.excludedRules": (
        "org.apache.spark.sql.execution.adaptive.AQEPropagateEmptyRelation"
    ),
    # Privacy: the names of a table's folders must not decide a column's type.
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    # Otherwise what the parser remembers of long statements fills the driver's memory.
    "spark.sql.parser.manageParserCaches": "true",
    # A table with a file left out would give a wrong answer, and say nothing.
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}


class SparkWarehouse:
    title, inline, deepest = TITLE, "", 40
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
            session.configure(SETTINGS | _RUNNING, options)
            if url and not url.startswith("local["):
                session.require_executor()
        except BaseException:
            session.close()
            raise
        return session

    def stand_in(self, table: TableSchema) -> str:
        """One row of NULLs. With none, Spark would run no task, and so try nothing out."""
        dialect = self.arithmetic.dialect
        items = [
            f"get(array({dialect.constant(None, each.type)}), INT(id)) AS {dialect.name(each.name)}"
            for each in table.columns
        ]
        return f"(SELECT {', '.join([*items, f'id AS {dialect.name(ROW_NUMBER)}'])} FROM range(1))"

    def type_of(self, name: str, /) -> Type | None:
        return stored.type_of(name)

    def read(self, column: str, name: str, type_: Type, /) -> str:
        return stored.read(f"stored.{quoting.identifier(column)}", name, type_)

    def close(self) -> None:
        """A Spark in this process may be the caller's own, and so is left running."""
