"""Decodes delimited text, however it was saved.

Privacy: the encoding and delimiter follow from the first bytes and the header. No
person's row can change how another's is read.
"""

import codecs
import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hushroom._errors import InputError

MAX_LINE = 2_000_000
_DELIMITERS = ",;\t|"
_FALLBACK = "hushroom-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(_FALLBACK, _as_windows_1252)


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """The file's text with "\\n" line ends. Bytes that are not UTF-8 are read as Windows-1252."""
    try:
        with path.open("rb") as file:
            raw = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            if raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                yield io.TextIOWrapper(raw, "utf-16", errors="replace")
            else:
                yield io.TextIOWrapper(raw, "utf-8-sig", errors=_FALLBACK)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        hint = "it may be cut short or still being written. Export it again."
        raise InputError(f"{path.name} is a damaged gzip file", hint, code="bad_file") from None


def header_line(text: IO[str]) -> tuple[str, int]:
    """Consume the header and the blank lines above it. Returns it with its line number."""
    number = 1
    while (line := text.readline(MAX_LINE)) and not line.strip():
        number += 1
    while line.count('"') % 2 and len(line) < MAX_LINE and (more := text.readline(MAX_LINE)):
        line, number = line + more, number + 1
    return line, number


def read_header(path: Path) -> tuple[tuple[str, ...], str]:
    """The names in the file's first line, and the delimiter that gives the most of them."""
    with open_text(path) as text:
        line, _ = header_line(text)

    def bad(problem: str, hint: str) -> InputError:
        return InputError(f"{path.name} {problem}", hint, code="bad_file")

    if not line:
        raise bad("is empty", "its first line should name the columns.")
    try:
        splits = {
            d: next(csv.reader([line], delimiter=d, skipinitialspace=True)) for d in _DELIMITERS
        }
    except csv.Error:
        splits = {}
    if not splits or "\x00" in line or line.count('"') % 2 or line.lstrip()[0] in "{[":
        raise bad("does not start with a line of column names", "save it as CSV or Parquet.")
    delimiter = max(splits, key=lambda each: len(splits[each]))
    names = [" ".join(name.split()) or f"column{n}" for n, name in enumerate(splits[delimiter])]
    if len({name.lower() for name in names}) < len(names):
        raise bad("names a column twice", "give each column in its first line a name of its own.")
    return tuple(names), delimiter
