"""Runs statements in a Spark session of Hushroom's own, and writes to no table."""

import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from hushroom._engines.arithmetic import Arithmetic
from hushroom._engines.remote.warehouse import (
    Place,
    Rejected,
    Stored,
    rejected,
    timed_out,
    unreadable,
)
from hushroom._engines.spark import quoting
from hushroom._engines.spark.arithmetic import SPARK_ARITHMETIC
from hushroom._engines.spark.starting import TITLE, is_connect, unreachable
from hushroom._errors import Error, InputError, suggest
from hushroom._plan.fingerprint import fingerprint

_Result = TypeVar("_Result")

_SECONDS_FOR_AN_EXECUTOR = 120
_CHAR_TYPE = "__CHAR_VARCHAR_TYPE_STRING"
_STAMP = ("path", "length", "unix_micros(modificationTime)")
_MOST_CAUSES = 5
_PARTITIONS = "spark.sql.shuffle.partitions"
_STORED = "stored"
_NO_TABLE = "there is no such table"
_OBSTACLES = {
    "PATH_NOT_FOUND": ("no file is there", "correct the path, as Spark's machines see it."),
    "UNABLE_TO_INFER_SCHEMA": ("no Parquet file is there", "correct the path."),
    "CANNOT_READ_FILE_FOOTER": ("it is not Parquet", "put any other format in the catalog."),
    "FAILED_READ_FILE": ("it is not Parquet", "put any other format in the catalog."),
    "PARQUET_TYPE_ILLEGAL": (
        "a column has a type that Spark lacks, such as UUID",
        "write the file again with that column as text.",
    ),
    "PARSE_SYNTAX_ERROR": ("that is not a name", "write SCHEMA.NAME, with `marks` on an odd part."),
}


class SparkSession:
    """Privacy: rows are kept as a checkpoint, which has no lineage. If an executor is lost the
    statement fails, and never works part of them out again from rows that may have changed."""

    arithmetic: Arithmetic = SPARK_ARITHMETIC

    def __init__(self, spark: Any, url: str, timeout: int) -> None:
        self._spark, self._url, self._timeout = spark, url, timeout
        self._kept: list[Any] = []
        self._views = 0
        self._usual_partitions: int | None = None

    def configure(self, settings: Mapping[str, str], optional: Mapping[str, str]) -> None:
        """Of `optional`, those that a running Spark cannot change are left as they are."""
        conf = self._spark.conf

        def apply() -> None:
            for name, value in optional.items():
                if conf.isModifiable(name) or not name.startswith("spark."):
                    conf.set(name, value)
            for name, value in settings.items():
                conf.set(name, value)

        try:
            self._run(apply)
        except Rejected as error:
            message = f"Spark does not take the dataset's options ({error.kind})"
            raise InputError(message, "correct them.", code="bad_address") from None

    def require_executor(self) -> None:
        try:
            self._run(self._spark.range(1).collect, min(self._timeout, _SECONDS_FOR_AN_EXECUTOR))
        except Error:
            raise unreachable(self._url, "no executor took a task") from None

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        return self._run(lambda: list(map(tuple, self._frame(query).collect())))

    def keep(self, name: str, query: str) -> str:
        self._kept.append(self._run(lambda: self._checkpoint(self._frame(query))))
        return self._view(name, self._kept[-1])

    def describe(self, place: Place) -> Stored:
        try:
            frame, is_view = self._run(lambda: self._open(place))
            fields, files = self._run(lambda: (frame.schema.fields, frame.inputFiles()))
        except Rejected as error:
            kind = error.kind.partition(".")[0]
            if kind.endswith("NOT_FOUND") and not place.path:
                hint = suggest(place.name, self.tables(), "tables")
                raise unreadable(TITLE, place, _NO_TABLE, hint) from None
            why, hint = _OBSTACLES.get(kind, (kind, "try to read it in Spark itself."))
            raise unreadable(TITLE, place, why, hint) from None
        columns = {
            each.name: each.metadata.get(_CHAR_TYPE) or each.dataType.simpleString()
            for each in fields
        }
        folded = {name for name, stored in columns.items() if " collate " in stored.lower()}
        computed = is_view or not files
        stamp = None if computed else fingerprint(self._stamps(sorted(files)))
        return Stored(self._view(_STORED, frame), columns, folded, computed, stamp)

    def tables(self) -> list[str]:
        """Of the current schema."""
        names = sorted(name for _, name, temporary in self.fetch("SHOW TABLES") if not temporary)
        return [each if each.isidentifier() else quoting.identifier(each) for each in names]

    def close(self) -> None:
        with suppress(Exception):
            if is_connect(self._url):
                self._spark.stop()
                return
            # Otherwise they would stay until Java next collects its garbage.
            for frame in self._kept:
                _rdd(frame).unpersist(False)

    def _frame(self, query: str) -> Any:
        """Work on kept rows needs no more partitions than they have, and each one costs time."""
        if self._kept and not is_connect(self._url):
            conf = self._spark.conf
            count = self._usual_partitions = self._usual_partitions or int(conf.get(_PARTITIONS))
            if f"{_STORED}_" not in query:
                count = min(count, max(_rdd(each).getNumPartitions() for each in self._kept) or 1)
            conf.set(_PARTITIONS, str(count))
        return self._spark.sql(query)

    def _stamps(self, files: list[str]) -> list[tuple[object, ...]]:
        """A file can be overwritten under its own name. This only decides when to decode again."""
        if not is_connect(self._url) and all(each.startswith("file:") for each in files):
            with suppress(OSError):
                found = ((each, Path(unquote(urlsplit(each).path)).stat()) for each in files)
                return [(each, own.st_size, own.st_mtime_ns) for each, own in found]
        patterns = [re.sub(r"([*?\[\]{}\\])", r"\\\1", unquote(each)) for each in files]
        reader = self._spark.read.format("binaryFile")
        return self._run(
            lambda: sorted(map(tuple, reader.load(patterns).selectExpr(*_STAMP).collect()))
        )

    def _checkpoint(self, frame: Any) -> Any:
        if not is_connect(self._url):
            return frame.localCheckpoint()
        # The client gives the checkpoint to the thread's active session, which may be the caller's.
        active = self._spark._active_session
        before, active.session = getattr(active, "session", None), self._spark
        try:
            return frame.localCheckpoint()
        finally:
            active.session = before

    def _open(self, place: Place) -> tuple[Any, bool]:
        if place.path:
            return self._spark.read.parquet(place.name), False
        is_plain = re.fullmatch(r"[^.`]*", place.name)
        name = quoting.identifier(place.name) if is_plain else place.name
        frame = self._spark.table(name)
        frame.schema  # noqa: B018  Spark Connect looks for the table only now.
        return frame, self._spark.catalog.getTable(name).tableType not in ("MANAGED", "EXTERNAL")

    def _view(self, name: str, frame: Any) -> str:
        self._views += 1
        self._run(lambda: frame.createTempView(f"{name}_{self._views}"))
        return f"{name}_{self._views}"

    def _run(self, work: Callable[[], _Result], seconds: int | None = None) -> _Result:
        """Privacy: the new error is raised outside the handler, so it does not carry the old."""
        late, done = threading.Event(), threading.Event()
        seconds = seconds or self._timeout

        def watch() -> None:
            # A statement can start another job just after one is stopped.
            while not done.wait(1 if late.is_set() else seconds):
                late.set()
                with suppress(Exception):
                    self._spark.interruptAll()

        threading.Thread(target=watch, daemon=True).start()
        try:
            return work()
        except KeyboardInterrupt:
            self._spark.interruptAll()
            raise
        except Exception as error:
            kind = _kind_of(error)
        finally:
            done.set()
        if late.is_set():
            raise timed_out(TITLE, seconds)
        if kind in ("RETRIES_EXCEEDED", "RetriesExceeded", "Py4JNetworkError", "UNAVAILABLE"):
            raise unreachable(self._url, "the connection was lost")
        raise rejected(TITLE, kind)


def _rdd(checkpoint: Any) -> Any:
    return checkpoint._jdf.queryExecution().analyzed().rdd()


def _kind_of(error: Any) -> str:
    """Spark's name for the fault, which is from a fixed list. Java may have wrapped it."""
    with suppress(Exception):
        if error.getGrpcStatusCode().name == "UNAVAILABLE":
            return "UNAVAILABLE"
    cause = getattr(error, "java_exception", error)
    with suppress(Exception):
        for _ in range(_MOST_CAUSES):
            with suppress(Exception):
                if re.fullmatch(r"[A-Z][A-Z_.\d]+", condition := cause.getCondition()):
                    return str(condition)
            cause = cause.getCause()
    return type(error).__name__
