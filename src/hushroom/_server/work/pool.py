"""Keeps workers ready, and replaces those that were stopped."""

import threading
import time
from functools import partial
from pathlib import Path

from hushroom._errors import InternalError
from hushroom._server import replies
from hushroom._server.replies import Reply
from hushroom._server.settings import Settings
from hushroom._server.work.runner import Runner, Stopped
from hushroom._server.work.worker import Task
from hushroom._workspace.visits import asking

_IDLE_SECONDS = 60


class Pool:
    """Its methods block, and threads may share it."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._settings, self._scratch = settings, scratch
        self._lock = threading.Lock()
        self._idle: list[Runner] = []
        self.kills = 0

    def tidy(self) -> None:
        """Let go of spare workers that are no longer needed."""
        with self._lock:
            spare = self._idle[: -self._settings.workers]
            stale = [each for each in spare if time.monotonic() - each.used > _IDLE_SECONDS]
            self._idle = [each for each in self._idle if each not in stale]
        for each in stale:
            each.close()

    def start(self) -> None:
        self._idle = [self._new() for _ in range(self._settings.workers)]

    def run(self, task: Task, text: str, cancel: threading.Event) -> Reply:
        """`text` is what to log if the task is stopped."""
        try:
            outcome = self._run(task, cancel)
            return outcome if isinstance(outcome, Reply) else self._record(task, text, outcome)
        except (OSError, EOFError):
            hint = "the server may be short of memory. Try again."
            return replies.failure(InternalError("no worker could be started", hint))

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for each in idle:
            each.close()

    def _run(self, task: Task, cancel: threading.Event) -> Reply | Stopped:
        runner = self._take()
        outcome = runner.run(task, cancel)
        if isinstance(outcome, Reply):
            with self._lock:
                self._idle.append(runner)
        return outcome

    def _record(self, task: Task, text: str, stopped: Stopped) -> Reply:
        error, charged, self.kills = stopped.error, stopped.charged, self.kills + 1
        record = partial(
            asking.record_stop,
            text=text,
            code=error.code,
            charges=charged.entries if charged else [],
            dataset=charged.dataset if charged else None,
        )
        self._run(Task(task.user, record, None), threading.Event())
        # It can have been killed between a charge and the news of it.
        cost = f"The charge stands (ε = {charged.epsilon:g})." if charged else None
        error.hint = f"{error.hint} {cost or 'Whatever it had already recorded stands.'}".strip()
        return replies.failure(error)

    def _take(self) -> Runner:
        while True:
            with self._lock:
                runner = self._idle.pop() if self._idle else None
            if runner is None or runner.is_fit():
                return runner or self._new()
            runner.close()

    def _new(self) -> Runner:
        return Runner(self._settings.root, self._scratch, self._settings.limits)
