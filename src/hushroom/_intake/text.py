"""Decodes text, however it was saved.

Privacy: the encoding follows from the first bytes, and a byte that is not UTF-8 is decoded
where it stands. No person's row can change how another's is read.
"""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hushroom._errors import InputError
from hushroom._intake.progress import Report, quietly

MAX_LINE = 2_000_000
# It stands for a line past the limit, and fits no format.
TOO_LONG = '"too long"!\n'

_BLOCK = 2**16
_FALLBACK = "hushroom-windows-1252"
_ODD_QUOTE = re.compile(rb'"(?:(?<=  ")| ")')
_GZIP = b"\x1f\x8b"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(_FALLBACK, _as_windows_1252)


def bad_file(path: Path, problem: str, hint: str) -> InputError:
    return InputError(f"{path.name} {problem}", hint, code="bad_file")


def _wide_encoding(start: bytes) -> str | None:
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-32" if start[2:4] == b"\0\0" else "utf-16"
    zeros = "".join("1" if byte else "0" for byte in start[:4])
    return {"1010": "utf-16-le", "0101": "utf-16-be"}.get(zeros)


@contextmanager
def open_blocks(path: Path, report: Report = quietly) -> Iterator[Iterator[str]]:
    """The file's text, in blocks of whole lines that end in "\\n"."""
    try:
        with path.open("rb") as file:
            raw = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP else file
            wide, size = _wide_encoding(raw.peek(4)), max(1, path.stat().st_size)
            text = io.TextIOWrapper(raw, wide or "utf-8-sig", "replace" if wide else _FALLBACK)
            yield _blocks(text, lambda: report(file.tell() / size))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        hint = "it may be cut short or still being written. Export it again."
        raise bad_file(path, "is a damaged gzip file", hint) from None


def _blocks(text: IO[str], advance: Callable[[], None]) -> Iterator[str]:
    while block := text.read(_BLOCK):
        advance()
        start = block.rfind("\n") + 1
        if start < len(block):
            block += (rest := text.readline(MAX_LINE))
            if len(block) - start >= MAX_LINE:
                while rest and not rest.endswith("\n"):
                    rest = text.readline(MAX_LINE)
                block = block[:start] + TOO_LONG
        # Some programs end a file with a control-Z, and files put end to end keep their marks.
        block = block.replace("\x00", "").replace("\x1a", "").replace("\ufeff", "")
        yield block if block.endswith("\n") else block + "\n"


def lines_of(block: str) -> list[str]:
    return [line + "\n" for line in block.split("\n")[:-1]]


def plain_lines(path: Path, report: Report = quietly) -> int | None:
    """The number of lines up to the last that is not empty, if DuckDB can read the file as is.

    Privacy: one row can make this None, so DuckDB must read each record of such a file just
    as `records` does, or fail. It differs on spaces around quotes, and on stray line ends.
    """
    lines, crlf, empty, size = 0, None, 0, max(1, path.stat().st_size)
    with path.open("rb") as file:
        if file.peek(2)[:2] == _GZIP or _wide_encoding(file.peek(4)):
            return None
        while block := file.read(2**17):
            block += (rest := file.readline(MAX_LINE))
            if len(rest) == MAX_LINE or b"\x00" in block or b"\x1a" in block:
                return None
            marked = not block.isascii() and block.find(codecs.BOM_UTF8, int(crlf is None)) >= 0
            if marked or _ODD_QUOTE.search(block):
                return None
            ends = block.count(b"\n")
            crlf = b"\r" in block if crlf is None else crlf
            if not (
                block.count(b"\r") == block.count(b"\r\n") == ends if crlf else b"\r" not in block
            ):
                return None
            lines += ends
            filled = len(block.rstrip(b"\r\n"))
            empty = block.count(b"\n", filled) - 1 if filled else empty + ends
            report(file.tell() / size)
    return lines - empty
