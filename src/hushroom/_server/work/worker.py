"""A process that does one request's work at a time. It may be killed at any moment."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeAlias

from hushroom._access.directory import Token
from hushroom._access.users import User
from hushroom._engines.duckdb.database import Database
from hushroom._errors import Error, Refused
from hushroom._gate.request import Request
from hushroom._ledger.signing import Json
from hushroom._server import replies
from hushroom._server.replies import Reply
from hushroom._server.settings import Limits
from hushroom._workspace.context import Context
from hushroom._workspace.guard import guarded
from hushroom._workspace.visits.discretion import discreet
from hushroom._workspace.visits.visit import File, Visit

Work: TypeAlias = Callable[[Visit], Json | File]

# The engine spills to disk at this share of the limit, which leaves the rest to Python.
_ENGINE_SHARE = 0.6
_OBJECTS_TO_A_COLLECTION = 20_000


@dataclass(frozen=True)
class Task:
    """One with no `token` is the server's own, and needs no user in the directory."""

    user: User
    work: Work
    token: Token | None


@dataclass(frozen=True)
class Charged:
    dataset: str | None
    entries: list[int]
    epsilon: float


def call(
    operation: Callable[..., Json | File], arguments: tuple[object, ...], named: Json, visit: Visit
) -> Json | File:
    return operation(visit, *arguments, **named)


def main(connection: Connection, root: Path, scratch: Path, limits: Limits) -> None:
    # Ctrl-C is for the server, which lets work finish. And no library may print a value.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    # The collector would walk every imported module again and again, and copy its pages.
    gc.freeze()
    gc.set_threshold(_OBJECTS_TO_A_COLLECTION)
    threading.Thread(target=_end_with_server, daemon=True).start()
    worker = _Worker(
        connection, root, Database(scratch, int(limits.memory * _ENGINE_SHARE)), limits
    )
    while True:
        connection.send(worker.do(connection.recv()))


def _end_with_server() -> None:
    """With the server gone, nothing would hold the work to its limits."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


class _Worker:
    def __init__(
        self, connection: Connection, root: Path, database: Database, limits: Limits
    ) -> None:
        self._connection, self._root, self._database = connection, root, database
        self._padding = limits.padding
        self._context: Context | None = None

    def do(self, task: Task) -> Reply:
        try:
            with guarded():
                context = self._context = self._context or Context(self._root, self._database)
                user = _as_they_are_now(context, task.user, task.token) if task.token else task.user
                return replies.success(task.work(Visit(context, user, self._padding, self._tell)))
        except Error as error:
            return replies.failure(discreet(error, self._root))

    def _tell(self, request: Request) -> None:
        self._connection.send(Charged(request.dataset, request.charges, request.paid))


def _as_they_are_now(context: Context, user: User, token: Token) -> User:
    """A token or a grant can be taken away while a request arrives or waits."""
    with context.directory.reading() as records:
        now, valid = records.user(user.name), records.is_valid(token)
    if now is None or not valid or (now.role, now.subject) != (user.role, user.subject):
        raise Refused(
            "this token has expired or been revoked", "ask the steward.", code="unauthenticated"
        )
    return now
