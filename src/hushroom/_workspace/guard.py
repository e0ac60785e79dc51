"""Makes sure that only Hushroom's own errors leave the API."""

from collections.abc import Iterator
from contextlib import contextmanager

from hushroom._errors import Error, InternalError, Refused


@contextmanager
def guarded() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except RecursionError:
        raise Refused("the query is nested too deeply", "simplify it.", code="too_large") from None
    except OSError as error:
        hint = "check the disk's free space and the workspace's permissions."
        raise InternalError(
            f"a file could not be used: {error.strerror}", hint, code="io_failed"
        ) from error
    except Exception as error:
        message = f"Hushroom failed unexpectedly ({type(error).__name__})"
        raise InternalError(message, "please report this, with the request.") from error
