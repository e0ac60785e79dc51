"""Local privacy: a device randomises its own value, and so need not trust the collector.

This file imports only the standard library, so that it can be copied to a device alone.
Only the names in `__all__` are public.
"""

import hashlib
import json
import math
import os
import re
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

__all__ = ["Client", "Error"]

# It covers all that terms imply: the protocol, its odds, and how a report is spelt.
_TERMS_VERSION = 1
_STATE_VERSION = 1
_LEAST_EPSILON, _MOST_EPSILON = Fraction(1, 1000), 20
_MOST_CELLS = 65_536
_MOST_UNARY_CELLS = 256
_MOST_HASH_BITS = 8
_MOST_LEVELS = 64
_FIELD_BYTES = 3


class Error(Exception):
    """No report was made. The cause is never the value.

    `code` is `bad_terms`, `bad_budget`, `budget_exhausted`, `bad_state` or `damaged_state`.
    """

    def __init__(self, message: str, hint: str, code: str) -> None:
        super().__init__(message, hint, code)
        self.message, self.hint, self.code = message, hint, code

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}"


class Client:
    """One person's reports. `budget` is the most ε that they ever give up, to all collectors.

    The file `state` has what they have spent and sent, and never a true value. Threads and
    processes may share it.
    """

    def __init__(self, state: str | os.PathLike[str], *, budget: float | str) -> None:
        self._file = Path(os.path.realpath(os.path.expanduser(state)))  # noqa: PTH111
        self._budget = _budget(budget)

    @property
    def spent(self) -> float:
        """The sum of ε over all the terms that have been answered."""
        with _naming(self._file):
            return float(_spent(_load(self._file)))

    def report(self, terms: Mapping[str, Any] | str | bytes, value: object) -> str:
        """A line of JSON for the collector. The same terms get the same line for ever.

        Privacy: the first report stands even if the value has changed, since a new one would
        show that it had. Terms that differ in any way, if only in name, are paid for anew, and
        that is on disk before the report is returned. So whatever a collector asks, all that
        it gets is `budget`-differentially private together.
        """
        agreed = _Terms(terms)
        with _naming(self._file), _locked(self._file):
            answers = _load(self._file)
            if agreed.hash not in answers:
                if agreed.epsilon > (left := max(self._budget - _spent(answers), Fraction(0))):
                    raise Error(
                        f"these terms cost ε = {float(agreed.epsilon):g}, and {float(left):g} "
                        f"of this device's budget of {float(self._budget):g} remains",
                        "send nothing. Only the person whose value it is should raise the budget.",
                        "budget_exhausted",
                    )
                named = {key: agreed.fields[key] for key in ("survey", "epsilon")}
                answers[agreed.hash] = named | {"report": agreed.randomise(value)}
            # Also for an old answer, whose first save may have failed short of the disk.
            _save(self._file, answers)
        return answers[agreed.hash]["report"]


@lru_cache(maxsize=64)
def _odds(epsilon: Fraction) -> Fraction:
    """Privacy: this is below e^ε, since it drops positive terms of the series and rounds down.

    >>> float(_odds(Fraction(1)))
    2.7182818283326924
    """
    term = total = Fraction(1)
    for n in range(1, 100):
        term *= epsilon / n
        total += term
    return Fraction(math.floor(total * 2**32), 2**32)


def _chance(probability: Fraction) -> bool:
    return secrets.randbelow(probability.denominator) < probability.numerator


def _respond(truth: int, choices: int, keep: Fraction) -> int:
    if _chance(keep):
        return truth
    return (truth + 1 + secrets.randbelow(choices - 1)) % choices


@dataclass(frozen=True)
class _Protocol:
    """How one of `cells` becomes a report. Hashing has 2^`bits` buckets.

    A report supports the true cell with probability `p`, and any other with probability `q`.
    """

    name: Literal["response", "unary", "hashing"]
    cells: int
    odds: Fraction
    bits: int = 0

    @classmethod
    def best(cls, cells: int, odds: Fraction) -> "_Protocol":
        """The least variance for a rare cell, among those whose reports are short."""
        others = [cls("hashing", cells, odds, n + 1) for n in range(_MOST_HASH_BITS)]
        if cells <= _MOST_UNARY_CELLS:
            others = [cls("unary", cells, odds)]
        return min(
            (cls("response", cells, odds), *others),
            key=lambda each: each.q * (1 - each.q) / (each.p - each.q) ** 2,
        )

    @cached_property
    def p(self) -> Fraction:
        choices = self.cells if self.name == "response" else 2**self.bits
        return Fraction(1, 2) if self.name == "unary" else self.odds / (self.odds + choices - 1)

    @cached_property
    def q(self) -> Fraction:
        if self.name == "hashing":
            return Fraction(1, 2**self.bits)
        return 1 / (self.odds + (1 if self.name == "unary" else self.cells - 1))

    @property
    def span(self) -> int:
        """The least power of two that holds every cell."""
        return 1 << (self.cells - 1).bit_length()

    @property
    def size(self) -> int:
        """In bytes. It is the same for every report, so that a length shows nothing."""
        return (self.cells + 7) // 8 if self.name == "unary" else _FIELD_BYTES * max(1, self.bits)

    def randomise(self, cell: int) -> bytes:
        """Privacy: no output is more than `odds` times as likely for one cell as for another.

        A response keeps the truth at `odds` to each other choice. Two cells' unary encodings
        differ in two bits, for a ratio of p(1 − q) / q(1 − p) = `odds`. A hash is drawn without
        regard to the cell, and its bucket is then a response.
        """
        p, q = self.p, self.q
        if self.name == "response":
            return _respond(cell, self.cells, p).to_bytes(self.size, "big")
        if self.name == "unary":
            ones = sum(_chance(p if n == cell else q) << n for n in range(self.cells))
            return ones.to_bytes(self.size, "big")
        # Each bit of the hash is the parity of a random set of the cell's bits. Two cells then
        # collide with probability exactly q, and the collector need not hash every cell.
        masks = [secrets.randbelow(self.span) for _ in range(self.bits)]
        bucket = sum(((mask & cell).bit_count() & 1) << n for n, mask in enumerate(masks))
        told = _respond(bucket, 2**self.bits, p)
        fields = (mask << 1 | told >> n & 1 for n, mask in enumerate(masks))
        return b"".join(each.to_bytes(_FIELD_BYTES, "big") for each in fields)


@lru_cache(maxsize=64)
def _for_numbers(odds: Fraction) -> _Protocol:
    """A number is rounded at random to a level. More levels round less, and respond worse."""

    def variance(protocol: _Protocol) -> Fraction:
        """At most this, for a range of −1 to 1."""
        levels, gap = protocol.cells - 1, protocol.p - protocol.q
        squares = Fraction(levels * (levels + 1), 3 * (levels - 1))
        return protocol.q * squares / gap**2 + 1 / gap - 1 + Fraction(1, (levels - 1) ** 2)

    choices = (_Protocol("response", n + 1, odds) for n in range(2, _MOST_LEVELS + 1))
    return min(choices, key=variance)


class _Terms:
    """What a collector asks. The last cell is for a value that fits no other.

    Privacy: terms give only ε and the domain. Every probability is worked out here.
    """

    def __init__(self, given: object) -> None:
        self.fields = fields = _fields(given)
        self.kind = next(each for each in ("values", "range", "grid") if each in fields)
        self.epsilon = _exact(fields["epsilon"], "epsilon")
        if not _LEAST_EPSILON <= self.epsilon <= _MOST_EPSILON:
            raise _bad_terms(f"epsilon must be from {float(_LEAST_EPSILON)} to {_MOST_EPSILON}")
        if self.kind == "range":
            self.range: tuple[Fraction, Fraction] = _ends(
                fields["range"], "range", -(10**15), 10**15
            )
            self.protocol = _for_numbers(_odds(self.epsilon))
        else:
            cells = (self._read_grid if self.kind == "grid" else self._read_values)()
            if cells > _MOST_CELLS:
                raise _bad_terms(f"a survey can have at most {_MOST_CELLS:,} values or cells")
            self.protocol = _Protocol.best(cells + 1, _odds(self.epsilon))
        self.hash = _digest(fields)
        self.label = self.hash[:16]

    def randomise(self, value: object) -> str:
        """The random `id` lets the collector count a report once, however often it is sent."""
        data = self.protocol.randomise(self.cell(value)).hex()
        return f'{{"terms":"{self.label}","id":"{secrets.token_hex(8)}","data":"{data}"}}'

    def cell(self, value: Any) -> int:
        """Privacy: every value has a cell, so whether a report is made shows nothing."""
        find = {"values": self._listed, "range": self._level, "grid": self._square}[self.kind]
        with suppress(Exception):
            if value is not None and (cell := find(value)) is not None:
                return cell
        return self.protocol.cells - 1

    def _listed(self, value: Any) -> int | None:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, str):
            value = str(value).lower() if isinstance(value, bool) else str(value)
        return self._places.get(value)

    def _level(self, value: Any) -> int:
        """Rounded up with the probability that leaves its mean unchanged."""
        low, high = self.range
        place = (
            (min(max(_number(value), low), high) - low) / (high - low) * (self.protocol.cells - 2)
        )
        return int(place) + _chance(place % 1)

    def _square(self, value: Any) -> int | None:
        latitude, longitude = map(_number, value.split(",") if isinstance(value, str) else value)
        (south, north), (west, east) = self.latitude, self.longitude
        up, along = (latitude - south) / (north - south), (longitude - west) % 360 / (east - west)
        if not (0 <= up <= 1 and along <= 1 and -180 <= longitude <= 360):
            return None
        row = min(int(up * self.rows), self.rows - 1)
        return row * self.columns + min(int(along * self.columns), self.columns - 1)

    def _read_values(self) -> int:
        values = self.fields["values"]
        if not (isinstance(values, list) and values and all(type(v) is str for v in values)):
            raise _bad_terms("values must be a list of texts")
        self._places: dict[str, int] = {each: n for n, each in enumerate(values)}
        if len(self._places) < len(values):
            raise _bad_terms("values must not list anything twice")
        return len(values)

    def _read_grid(self) -> int:
        grid, keys = self.fields["grid"], {"latitude", "longitude", "rows", "columns"}
        if not isinstance(grid, dict) or grid.keys() != keys:
            raise _bad_terms("grid must have latitude, longitude, rows and columns")
        self.latitude = _ends(grid["latitude"], "latitude", -90, 90)
        self.longitude = _ends(grid["longitude"], "longitude", -180, 360)
        if self.longitude[1] - self.longitude[0] > 360:
            raise _bad_terms("longitude must not span more than 360 degrees")
        self.rows: int = grid["rows"]
        self.columns: int = grid["columns"]
        if not all(type(each) is int and each > 0 for each in (self.rows, self.columns)):
            raise _bad_terms("rows and columns must be whole numbers above 0")
        return int(self.rows * self.columns)


def _fields(given: object) -> dict[str, Any]:
    try:
        fields = json.loads(given) if isinstance(given, str | bytes) else given
    except (ValueError, RecursionError):
        raise _bad_terms("the terms are not JSON") from None
    if not isinstance(fields, Mapping) or type(fields.get("version")) is not int:
        raise _bad_terms("these are not a survey's terms")
    if fields["version"] != _TERMS_VERSION:
        message = f"the terms are not of version {_TERMS_VERSION}, which this client reads"
        raise Error(message, "upgrade the client.", "bad_terms")
    if not any(
        fields.keys() == {"version", "survey", "epsilon", each}
        for each in ("values", "range", "grid")
    ):
        raise _bad_terms("the terms must have survey, epsilon, and one of values, range and grid")
    if not isinstance(fields["survey"], str) or len(fields["survey"]) > 200:
        raise _bad_terms("survey must be a name of up to 200 characters")
    return dict(fields)


def _exact(text: object, name: str) -> Fraction:
    """Numbers come as text, which no JSON library respells."""
    if not isinstance(text, str) or not re.fullmatch(r"-?[0-9]{1,16}(\.[0-9]{1,12})?", text):
        raise _bad_terms(f"{name} must be in plain digits, as text")
    return Fraction(text)


def _ends(pair: object, name: str, least: int, most: int) -> tuple[Fraction, Fraction]:
    ends = [_exact(each, name) for each in pair] if isinstance(pair, list) else []
    if len(ends) != 2 or not least <= ends[0] < ends[1] <= most:
        raise _bad_terms(f"{name} must be [lowest, highest], within {least:g} to {most:g}")
    return ends[0], ends[1]


def _number(value: Any) -> Fraction:
    """As it is written, so that 0.1 is a tenth. NaN and infinity raise."""
    return Fraction(repr(float(value)))


def _budget(given: object) -> Fraction:
    with suppress(TypeError, ValueError, OverflowError):
        if (budget := _number(given)) >= 0:
            return budget
    raise Error("the budget is not a number of 0 or more", "give an ε, such as 4.", "bad_budget")


def _bad_terms(problem: str) -> Error:
    return Error(problem, 'use what "hushroom local terms" gives, unchanged.', "bad_terms")


def _digest(value: object) -> str:
    spelt = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(spelt.encode()).hexdigest()


def _spent(answers: dict[str, dict[str, str]]) -> Fraction:
    return sum((Fraction(each["epsilon"]) for each in answers.values()), Fraction(0))


def _load(file: Path) -> dict[str, dict[str, str]]:
    """Privacy: a damaged file is never taken for an empty one, which would refill the budget."""
    try:
        raw = file.read_bytes()
    except FileNotFoundError:
        return {}
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        state = json.loads(raw)
        if state["version"] > _STATE_VERSION:
            raise Error(f"{file} is from a later client", "upgrade this one.", "bad_state")
        if state["checksum"] == _digest(state["answers"]):
            return dict(state["answers"])
    hint = "restore its latest copy. A new file would forget what has been spent and answered."
    raise Error(f"{file} is damaged, or is not a client's state", hint, "damaged_state")


def _save(file: Path, answers: dict[str, dict[str, str]]) -> None:
    """Whole or not at all, and on disk when this returns. The caller holds the lock."""
    state = {"version": _STATE_VERSION, "answers": answers, "checksum": _digest(answers)}
    draft = file.with_name(f"{file.name}.draft")
    draft.unlink(missing_ok=True)
    with open(draft, "x", encoding="ascii", opener=_for_owner) as opened:
        json.dump(state, opened, indent=1)
        opened.flush()
        os.fsync(opened.fileno())
    draft.replace(file)
    if os.name == "posix":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    """The lock has a file of its own, since the state's is replaced. Closing it lets go."""
    with open(f"{file}.lock", "ab", opener=_for_owner) as lock:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "name a file in a folder that exists and that only this user can write to."
        raise Error(f"cannot use {file}: {error.strerror}", hint, "bad_state") from None
