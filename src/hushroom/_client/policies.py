"""The policy of a dataset that is behind a server."""

from typing import Any

from hushroom._client.line import Line
from hushroom._workspace.policies import PolicyRecord


class RemotePolicy(PolicyRecord):
    def __init__(self, line: Line, dataset: str | None) -> None:
        self._line, self._dataset = line, dataset

    def show(self) -> dict[str, Any]:
        return self._line.get("/v1/policy", dataset=self._dataset)

    def export(self) -> dict[str, Any]:
        return self._line.get("/v1/policy", dataset=self._dataset, signed="true")

    def accept(self, *, by: str | None = None, reason: str | None = None) -> dict[str, Any]:
        self._line.require_own(by)
        return self._line.post("/v1/policy/accept", dataset=self._dataset, reason=reason)

    def approve(
        self, *, by: str | None = None, shown: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        self._line.require_own(by)
        return self._line.post("/v1/policy/approve", dataset=self._dataset, shown=shown)
