"""Where workers come from.

A fork of the server itself would copy its threads' locks. So they are forks of a process that
has only imported what they need, and has drawn no noise.
"""

import multiprocessing
from multiprocessing import forkserver

_NEEDED = [
    "hushroom._server.work.worker",
    *(
        f"hushroom._workspace.visits.{each}"
        for each in ("asking", "large", "members", "oversight", "records", "rooms", "surveys")
    ),
    "sqlglot.dialects.duckdb",
]
_CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()

PROCESSES = multiprocessing.get_context("spawn")
if _CAN_FORK:
    PROCESSES = multiprocessing.get_context("forkserver")  # type: ignore[assignment]
    PROCESSES.set_forkserver_preload(_NEEDED)


def begin_importing() -> None:
    """It takes seconds, which the server can spend on its own imports."""
    if _CAN_FORK:
        forkserver.ensure_running()
