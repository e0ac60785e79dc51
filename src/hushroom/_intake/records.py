"""Splits delimited text into records, so that a malformed one takes no other with it.

Privacy: a reader that trusts an opening quote would swallow every row up to the next
quote, and one person's row would then remove other people. Here a record spans lines only
if it is well formed as a whole. Otherwise its first line alone is skipped.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import IO

from hushroom._intake.text import MAX_LINE


class Records:
    """Yields each record in strict CSV, and notes the lines of those skipped or spanning lines."""

    def __init__(self, text: IO[str], delimiter: str, width: int, lines_above: int) -> None:
        self.skipped: list[int] = []
        self.spanning: list[int] = []
        self._lines = _lines(text)
        self._ahead: deque[str] = deque()
        self._delimiter, self._width, self._number = delimiter, width, lines_above
        end = re.escape(delimiter)
        plain = rf'(?:[^"{end}\n]++|"(?:[^"\n]|"")*+")?+'
        self._strict = re.compile(rf"(?:{plain}{end}){{{width - 1}}}{plain}\n")
        # Spaces may stand around a quoted field, and a quote inside an unquoted one.
        self._field = re.compile(rf'(?: *"((?:[^"]|"")*+)" *|(?! *")([^{end}\n]*+))({end}|\n)')
        self._unclosed = re.compile(r' *"(?:[^"]|"")*+')

    def __iter__(self) -> Iterator[str]:
        while line := self._ahead.popleft() if self._ahead else next(self._lines, ""):
            self._number += 1
            if self._strict.fullmatch(line):
                yield line
            elif line.strip(f" \t\n{self._delimiter}"):
                fields = self._fields(line)
                if fields is None:
                    self.skipped.append(self._number)
                else:
                    quoted = ('"' + field.replace('"', '""') + '"' for field in fields)
                    yield self._delimiter.join(quoted) + "\n"

    def _fields(self, record: str) -> list[str] | None:
        fields: list[str] = []
        position = extra = 0
        while position < len(record):
            if field := self._field.match(record, position):
                fields.append(field[2] if field[1] is None else field[1].replace('""', '"'))
                position = field.end()
                continue
            if not self._unclosed.fullmatch(record, position) or not (more := self._rest(extra)):
                return None
            record, extra = record + "".join(more), extra + len(more)
            if len(record) > MAX_LINE:
                return None
        if len(fields) < self._width or any(each.strip() for each in fields[self._width :]):
            return None
        for _ in range(extra):
            self._ahead.popleft()
        if extra:
            self.spanning.append(self._number)
        self._number += extra
        return fields[: self._width]

    def _rest(self, used: int) -> list[str]:
        """The lines after the `used` ones ahead, up to the one that ends an open quote."""
        lines, size, known = list[str](), 0, islice(list(self._ahead), used, None)
        while size < MAX_LINE:
            if not (line := next(known, "")):
                if not (line := next(self._lines, "")):
                    break
                self._ahead.append(line)
            lines.append(line)
            size += len(line)
            if '"' in line.replace('""', ""):
                return lines
        return []


def _lines(text: IO[str]) -> Iterator[str]:
    """Lines that end in a newline. One past the limit becomes a line that cannot parse."""
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            while line and not line.endswith("\n"):
                line = text.readline(MAX_LINE)
            line = '"too long"!'
        # Some programs end a file with a control-Z, and NUL has no place in text.
        line = line.replace("\x00", "").replace("\x1a", "")
        yield line if line.endswith("\n") else line + "\n"
