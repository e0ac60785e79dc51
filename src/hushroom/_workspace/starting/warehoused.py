"""The engine and the tables that `init` is given, where they are in PostgreSQL or Spark."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hushroom._connections.addresses import expand, has_secret
from hushroom._engines.remote.snapshot import Snapshot
from hushroom._errors import InputError, suggest
from hushroom._intake.locations import is_uri
from hushroom._plan.schema import Public
from hushroom._workspace.starting import guesses
from hushroom._workspace.starting.drafting import Draft

_ENGINES = ("duckdb", "postgres", "spark")


def engine_settings(engine: str | None, url: str | None) -> dict[str, str]:
    """What to write for the dataset, which is nothing for DuckDB and never a password."""
    if url and not engine:
        is_postgres = re.match(r"\s*(jdbc:)?postgres|.*\b(host|dbname)=", expand(url))
        engine = "postgres" if is_postgres else "spark"
    if engine not in (None, *_ENGINES):
        raise InputError(f"there is no engine {engine}", suggest(str(engine), _ENGINES, "engines"))
    if engine in (None, "duckdb"):
        if url:
            raise InputError("the engine duckdb takes no URL", "name its database as a file.")
        return {}
    if not url and engine == "postgres":
        raise InputError("the engine postgres needs a URL", "add --url '${DATABASE_URL}'.")
    return {"engine": str(engine)} | ({"url": _from_environment(url)} if url else {})


def _from_environment(url: str) -> str:
    """The shell has often put a variable's value in its place already."""
    names = [n for n, own in os.environ.items() if own == url and re.fullmatch(r"[A-Z]\w+", n)]
    if names and "://" in url:
        return f"${{{min(names)}}}"
    if has_secret(url):
        raise InputError(
            "the URL has a password, which must not be written to hushroom.yaml",
            "run: export DATABASE_URL=THE_URL, and then give --url '${DATABASE_URL}'.",
        )
    return url


def drafts(
    root: Path, snapshot: Snapshot, on_spark: bool, private: Sequence[str], public: Sequence[str]
) -> list[Draft]:
    """With no `private` table named, it takes every one that the user may read."""
    patterns = [each for each in (*private, *public) if "*" in each and not on_spark]
    if patterns or not private:
        with snapshot.session() as session:
            found = session.tables()
        public = [each for written in public for each in _meant(written, found)]
        private = [each for written in private or ["*"] for each in _meant(written, found)]
    tables: list[Draft] = []
    for written in dict.fromkeys([*private, *public]):
        taken = [each.name for each in tables]
        if on_spark and (path := _path(root, written)):
            name, settings = guesses.table_name(written, taken), {"path": path}
        else:
            name = guesses.table_name(written.rpartition(".")[2].replace("/", " "), taken)
            settings = {} if name == written else {"table": written}
        tables.append(Draft(name, dict(settings), Public() if written in public else None))
    return tables


def _meant(written: str, found: Sequence[str]) -> list[str]:
    """The tables that a name or a pattern fits, with or without their schema and quotes."""
    bare = {each: re.sub('["`]', "", each).lower() for each in found}
    for part in (bare, {each: name.rpartition(".")[2] for each, name in bare.items()}):
        fitting = [each for each in found if fnmatchcase(part[each], written.lower())]
        if len(fitting) == 1 or (fitting and "*" in written):
            return fitting
    if written == "*":
        raise InputError("the user can read no table", "grant one, or name it as SCHEMA.NAME.")
    return [written]


def _path(root: Path, written: str) -> str | None:
    """Relative to where the command is run, or else to the workspace's folder."""
    if is_uri(written):
        return written
    given = Path(written).expanduser()
    if not (re.search(r"[/*]|\.parquet$", written) or given.exists() or (root / given).exists()):
        return None
    here = given.is_absolute() or any(Path.cwd().glob(str(given)))
    path = Path(os.path.normpath((Path.cwd() if here else root) / given))
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
