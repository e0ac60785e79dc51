"""A survey that is behind a server."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from hushroom._client import results
from hushroom._client.exchange import Call, segment
from hushroom._client.line import Line
from hushroom._errors import InputError
from hushroom._workspace.guard import guarded
from hushroom._workspace.surveys.collecting import Reports, blocks_of
from hushroom._workspace.surveys.estimate import Estimate
from hushroom._workspace.surveys.survey import Survey

_CHUNK = 1 << 18


class RemoteSurvey(Survey):
    def __init__(self, line: Line, name: str) -> None:
        self._line, self._path = line, f"/v1/surveys/{segment(name)}"
        self.name = self.terms()["survey"]

    def terms(self) -> dict[str, Any]:
        return self._line.get(self._path)

    def collect(self, reports: Reports, *, by: str | None = None) -> dict[str, Any]:
        self._line.require_own(by)
        # A retry must send the same again, which an iterator could not give.
        with guarded(), tempfile.TemporaryFile() as copy:
            with blocks_of(reports) as blocks:
                copy.writelines(each.encode(errors="replace") for each in blocks)
            if copy.tell() > (most := self._line.get("/v1/me")["limits"]["upload"]):
                message = f"the reports are larger than the limit of {most / 1e6:,g} MB"
                raise InputError(message, "send them in parts.", code="too_large")
            route = f"POST {self._path}/collect"
            return self._line.send(Call(route, repeatable=True, stream=partial(_chunks, copy)))

    def estimate(self, *, analyst: str | None = None) -> Estimate:
        self._line.require_own(analyst)
        given = self._line.send(Call(f"POST {self._path}/estimate", repeatable=True))
        rows, kinds = results.table(given)
        intervals = [tuple(ends and tuple(ends) for ends in row) for row in given["intervals"]]
        return results.built(Estimate, given, rows=rows, intervals=intervals, _types=kinds)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _CHUNK), b"")
