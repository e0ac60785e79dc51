"""The server's hold on one worker: it hands over a task, and kills the process at a limit."""

import secrets
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hushroom._errors import Error, InternalError, Refused
from hushroom._gate.request import rest_of_step
from hushroom._server.replies import Reply
from hushroom._server.settings import MEGABYTE, Limits
from hushroom._server.work import worker
from hushroom._server.work.forking import PROCESSES
from hushroom._server.work.worker import Charged, Task

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Stopped:
    error: Error
    charged: Charged | None


def cancelled() -> Error:
    return Refused("the work was cancelled", "", code="cancelled")


class Runner:
    def __init__(self, root: Path, scratch: Path, limits: Limits) -> None:
        self._limits, self._scratch = limits, scratch / secrets.token_hex(8)
        self._connection, theirs = PROCESSES.Pipe()
        arguments = (theirs, root, self._scratch, limits)
        self._process = PROCESSES.Process(target=worker.main, args=arguments, daemon=True)
        self._process.start()
        theirs.close()
        self.used, self._laboured = time.monotonic(), False

    def is_fit(self) -> bool:
        """Memory that earlier work left behind must not count against the next."""
        if self._connection.poll():
            return False  # An idle worker says nothing, so it has died.
        return not self._laboured or 2 * self._memory() < self._limits.memory

    def run(self, task: Task, cancel: threading.Event) -> Reply | Stopped:
        """After `Stopped`, the process is gone."""
        began = charged_at = time.monotonic()
        charged: Charged | None = None
        try:
            self._connection.send(task)
            while True:
                if self._connection.poll(_POLL_SECONDS):
                    if isinstance(message := self._connection.recv(), Reply):
                        self.used = time.monotonic()
                        self._laboured = self.used - began > _POLL_SECONDS
                        return message
                    charged, charged_at = message, time.monotonic()
                elif error := self._interruption(began, cancel):
                    self.close()
                    return Stopped(error, charged)
                elif self._memory() > self._limits.memory:
                    error = self._over(f"{self._limits.memory // MEGABYTE:,} MB", "memory_limit")
                    break
        except (EOFError, OSError):
            hint = "the server may be short of memory."
            error = InternalError("the process that did the work died", hint, code="worker_died")
        self.close()
        # Privacy: the worker can no longer pad the time that it took, so that is done here.
        now = time.monotonic()
        end = now + rest_of_step(now - charged_at, self._limits.padding if charged else 0)
        while not (first := self._interruption(began, cancel)) and time.monotonic() < end:
            time.sleep(_POLL_SECONDS)
        return Stopped(first or error, charged)

    def close(self) -> None:
        """What the engine spilled is private data, so it goes too."""
        self._process.kill()
        self._process.join()
        self._connection.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _interruption(self, began: float, cancel: threading.Event) -> Error | None:
        if cancel.is_set():
            return cancelled()
        if time.monotonic() - began > self._limits.time:
            return self._over(f"{self._limits.time:g} s", "time_limit")
        return None

    def _over(self, limit: str, code: str) -> Error:
        hint = "simplify it, or ask the steward about the limit."
        return Refused(f"the work was stopped at the server's limit of {limit}", hint, code=code)

    def _memory(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self._process.pid).memory_info().rss)
        return 0
