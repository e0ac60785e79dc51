"""Makes sure that only Hushroom's own errors leave the API."""

from collections.abc import Iterator
from contextlib import contextmanager

from hushroom._errors import Error, InternalError, Refused


@contextmanager
def guarded(before_charge: bool = False) -> Iterator[None]:
    """With `before_charge`, the hint also says that the request cost nothing."""
    try:
        try:
            yield
        except RecursionError:
            message = "the query is nested too deeply"
            raise Refused(message, "simplify it.", code="too_large") from None
        except OSError as error:
            message = f"a file could not be used: {error.strerror}"
            hint = "check the disk's free space and the workspace's permissions."
            raise InternalError(message, hint, code="io_failed") from error
    except Error as error:
        if before_charge:
            error.hint = f"{error.hint} Nothing was charged.".strip()
        raise
    except Exception as error:
        message = f"Hushroom failed unexpectedly ({type(error).__name__})"
        raise InternalError(message, "please report this, with the request.") from error
