"""Errors of an upload, in words that may go to a party on another machine.

Privacy: one with the code `bad_upload` has no folder of this machine, no line of the
workspace file, and nothing from another party's files.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hushroom._errors import InputError, InternalError

CODE = "bad_upload"
_OF_WORKSPACE = ("bad_workspace", "bad_state")
_ASK_OPERATOR = 'the operator runs "hushroom check", which says why.'


def located(file: str | os.PathLike[str]) -> Path:
    if not isinstance(file, str | os.PathLike):
        raise InputError("the file is not a path", "save it, and pass its path.", code=CODE)
    path = Path(file)
    try:
        if path.expanduser().is_file():
            return path.expanduser().resolve()
    except (OSError, RuntimeError):
        pass
    hint = "name one file, and not a folder, a pattern or a pipe."
    raise InputError(f"there is no file {path.name[:200]} to upload", hint, code=CODE)


def unreadable(table: str) -> InputError:
    """For files on this machine, whose own error could quote them."""
    return InputError(f"the files of {table} cannot be taken in", _ASK_OPERATOR, code=CODE)


@contextmanager
def blaming_the_file(file: Path) -> Iterator[None]:
    """Around the reading of a party's own file, about which it may be told anything."""
    try:
        yield
    except InputError as error:
        if error.code in _OF_WORKSPACE or error.code.startswith("ledger_"):
            raise
        message, hint = (each.replace(str(file), file.name) for each in (error.message, error.hint))
        if " has no column " in message:
            hint += " Rename that column in the file's header."
        raise InputError(message, hint, code=CODE) from None
    except InternalError as error:
        if error.code != "engine_failed":
            raise
        # A damaged page in a Parquet file shows only as a failure of the engine.
        hint = "it may be damaged, so export it again. If it is whole, tell the operator."
        raise InputError(f"{file.name} cannot be read to its end", hint, code=CODE) from None


@contextmanager
def hiding_the_workspace() -> Iterator[None]:
    """Around the whole request, which a fault in the workspace can also stop."""
    try:
        yield
    except InputError as error:
        if error.code not in _OF_WORKSPACE:
            raise
        message = "nothing can be uploaded, since the room's workspace has a fault"
        raise InputError(message, _ASK_OPERATOR, code=CODE) from error
