"""Decides whose work runs next. Users take turns, and slow work steps aside."""

import asyncio
import secrets
import threading
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal

from hushroom._errors import BudgetExhausted, InternalError
from hushroom._server import replies
from hushroom._server.replies import Rejection, Reply
from hushroom._server.settings import MOST_WAITING, SPARE_WORKERS, Settings
from hushroom._server.work.pool import Pool
from hushroom._server.work.runner import cancelled
from hushroom._server.work.worker import Task

# Work that has run this long no longer counts as one of the `workers`.
_SLOW_SECONDS = 0.5

State = Literal["waiting", "running", "done", "failed", "cancelled"]


@dataclass(eq=False)
class Job:
    """`operation` names the route, and `text` is what to log if the work is stopped."""

    task: Task
    operation: str
    text: str
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    state: State = "waiting"
    reply: "asyncio.Future[Reply]" = field(default_factory=asyncio.Future)
    cancel: threading.Event = field(default_factory=threading.Event)

    @property
    def owner(self) -> str:
        return self.task.user.name

    def end(self, reply: Reply) -> None:
        failed: State = "cancelled" if self.cancel.is_set() else "failed"
        self.state = "done" if reply.status < 400 else failed
        self.reply.set_result(reply)


class Queue:
    """It belongs to the event loop."""

    def __init__(self, settings: Settings, pool: Pool) -> None:
        self._settings, self._pool = settings, pool
        self._most = settings.workers + SPARE_WORKERS
        self._threads = ThreadPoolExecutor(self._most)
        self._waiting: dict[str, deque[Job]] = {}
        self._running: set[Job] = set()
        self._quick: set[Job] = set()

    def counts(self) -> dict[str, int]:
        return {"waiting": sum(map(len, self._waiting.values())), "running": len(self._running)}

    def has_waiting(self, owner: str) -> bool:
        return owner in self._waiting

    def add(self, job: Job) -> None:
        if len(self._waiting.get(job.owner, ())) >= MOST_WAITING:
            message = f"{job.owner} already has {MOST_WAITING} requests waiting"
            error = BudgetExhausted(message, "wait for some, or cancel them.", code="too_busy")
            raise Rejection(429, error, {"Retry-After": "1"})
        self._waiting.setdefault(job.owner, deque()).append(job)
        self._advance()

    def cancel(self, job: Job) -> None:
        if job.state in ("waiting", "running"):
            job.cancel.set()
        if job.state == "waiting":
            self._waiting[job.owner].remove(job)
            if not self._waiting[job.owner]:
                del self._waiting[job.owner]
            error = cancelled()
            error.hint = "Nothing was charged."
            job.end(replies.failure(error))

    async def close(self, grace: float) -> None:
        """Work that is running has been paid for, so it gets `grace` seconds to finish."""
        for job in [job for each in self._waiting.values() for job in each]:
            self.cancel(job)
        if self._running:
            await asyncio.wait([each.reply for each in self._running], timeout=grace)
        for job in list(self._running):
            self.cancel(job)
        await asyncio.to_thread(self._threads.shutdown)
        self._pool.close()

    def _advance(self) -> None:
        while len(self._quick) < self._settings.workers and len(self._running) < self._most:
            busy, most = Counter(j.owner for j in self._running), self._settings.limits.concurrency
            owner = next((each for each in self._waiting if busy[each] < most), None)
            if owner is None:
                return
            own = self._waiting.pop(owner)
            self._start(own.popleft())
            if own:
                self._waiting[owner] = own

    def _start(self, job: Job) -> None:
        loop, job.state = asyncio.get_running_loop(), "running"
        self._running.add(job)
        self._quick.add(job)
        # Padded work mostly sleeps.
        patience = _SLOW_SECONDS / (10 if self._settings.limits.padding else 1)
        timer = loop.call_later(patience, self._step_aside, job)

        def finish(outcome: "asyncio.Future[Reply]") -> None:
            timer.cancel()
            self._running.remove(job)
            if fault := outcome.exception():
                message = f"the server failed unexpectedly ({type(fault).__name__})"
                job.end(replies.failure(InternalError(message, "please report this.")))
            else:
                job.end(outcome.result())
            self._step_aside(job)

        work = loop.run_in_executor(self._threads, self._pool.run, job.task, job.text, job.cancel)
        work.add_done_callback(finish)

    def _step_aside(self, job: Job) -> None:
        self._quick.discard(job)
        self._advance()
