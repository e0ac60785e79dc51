"""Splits delimited text into records, so that a malformed one takes no other with it.

Privacy: a reader that trusts an opening quote would swallow every row up to the next
quote, and one person's row would then remove other people. Here a record spans lines only
if it is well formed as a whole. Otherwise its first line alone is skipped.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from hushroom._intake.text import MAX_LINE, lines_of

_WORD = re.compile(r'"((?:[^"]|"")*+)"(?=\s)|(\S+)')


def strict_record(fields: Sequence[str], delimiter: str = ",") -> str:
    return delimiter.join('"' + field.replace('"', '""') + '"' for field in fields) + "\n"


def words_of(line: str) -> list[str]:
    """The fields of a line that spaces divide.

    >>> words_of(' 1   "New York" 2.5\\n')
    ['1', 'New York', '2.5']
    """
    return [word or quoted.replace('""', '"') for quoted, word in _WORD.findall(line + "\n")]


class Records:
    """Yields strict CSV with one record for each line after the first `skip`.

    A line that starts no record gives an empty one, so a record's place tells its line.
    """

    def __init__(self, blocks: Iterator[str], delimiter: str, width: int, skip: int) -> None:
        self.skipped: list[int] = []
        self.spanning: list[int] = []
        self._blocks, self._ahead = blocks, deque[str]()
        self._delimiter, self._width, self._skip, self._number = delimiter, width, skip, 0
        end = re.escape(delimiter)
        plain = rf'(?:[^"{end}\n]++|"(?:[^"\n]++|"")*+")?+'
        self._strict = re.compile(rf"(?:(?!\n)(?:{plain}{end}){{{width - 1}}}{plain}\n)++")
        # Spaces may stand around a quoted field, and a quote inside an unquoted one.
        self._field = re.compile(rf'(?: *"((?:[^"]++|"")*+)" *|(?! *")([^{end}\n]*+))({end}|\n)')
        self._unclosed = re.compile(r' *"(?:[^"]++|"")*+')

    def __iter__(self) -> Iterator[str]:
        nothing = strict_record([""] * self._width, self._delimiter)
        for block in self._blocks:
            if self._number >= self._skip and self._strict.fullmatch(block):
                self._number += block.count("\n")
                yield block
                continue
            self._ahead += lines_of(block)
            while self._ahead:
                line, self._number = self._ahead.popleft(), self._number + 1
                first = self._number
                if first <= self._skip:
                    continue
                if self._strict.fullmatch(line):
                    yield line
                elif not line.strip(f" \t\n{self._delimiter}"):
                    yield nothing
                elif (fields := self._fields(line)) is None:
                    self.skipped.append(first)
                    yield nothing
                else:
                    yield strict_record(fields, self._delimiter) + nothing * (self._number - first)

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
        lines, size = list[str](), 0
        while True:
            for line in islice(self._ahead, used + len(lines), None):
                lines.append(line)
                size += len(line)
                if '"' in line.replace('""', ""):
                    return lines
                if size >= MAX_LINE:
                    return []
            if not (block := next(self._blocks, "")):
                return []
            self._ahead += lines_of(block)
