"""Where a room stands, and the one method that derives that from its entries in the log."""

import datetime as dt
from typing import Any, Literal

from pydantic import BaseModel

from hushroom._ledger.signing import Json, digest


class Upload(BaseModel):
    """`copy_name` changes with the rows, and is random. It is None once they are deleted."""

    party: str
    time: dt.datetime
    copy_name: str | None
    settings: str
    matched: bool
    columns: list[tuple[str, str]]


class Proposal(BaseModel):
    """`entry` holds its SQL."""

    entry: int
    party: str
    parameters: dict[str, Any]
    votes: dict[str, Literal["once", "always"]] = {}

    def waiting(self, parties: list[str]) -> list[str]:
        return [each for each in parties if each != self.party and each not in self.votes]


class Month(BaseModel):
    """What each party has used, and how often each table was uploaded."""

    name: str = ""
    runs: dict[str, int] = {}
    stopped: dict[str, int] = {}
    uploads: dict[str, int] = {}


class RoomState(BaseModel):
    """`history` is a hash chain over the names of the history's blocks.

    `suspended` has, for each suspended party, those who have lifted it so far, and
    `restricted` the same for the room. `reviews` has who must still pass each held answer.
    `read` has the tables that are in a released figure, `relied_on` their parties, and
    `recipients` whoever was a party at such a release. `turned` lists the tables whose people
    have all been replaced since the last. `matching` is how people are told apart.
    `approvers` has the server's user behind each approval that had one.
    """

    name: str = ""
    entries: int = 0
    key: str = ""
    agreement: str = ""
    parties: list[str] = []
    approvals: list[str] = []
    approvers: dict[str, str] = {}
    withdrawn: list[str] = []
    retention_days: int = 0
    proposed_retention: int = 0
    uploads: dict[str, Upload] = {}
    proposals: dict[str, Proposal] = {}
    reviews: dict[int, list[str]] = {}
    rejected: list[int] = []
    month: Month = Month()
    previews: int = 0
    suspended: dict[str, list[str]] = {}
    restricted: list[str] | None = None
    blocks: int = 0
    cells: int = 0
    history: str = ""
    risk: float = 0.0
    read: list[str] = []
    relied_on: list[str] = []
    recipients: list[str] = []
    turned: list[str] = []
    matching: list[Any] = []
    ended: str | None = None

    def used(self, now: dt.datetime) -> Month:
        """Only a later month renews a quota, never an earlier clock."""
        name = f"{now:%Y-%m}"
        return Month(name=name) if name > self.month.name else self.month

    def expires(self, table: str) -> dt.datetime:
        return self.uploads[table].time + dt.timedelta(self.retention_days)

    def copies_of_people(self) -> list[str]:
        return [u.copy_name for u in self.uploads.values() if u.copy_name and u.matched]

    def others(self, party: str) -> list[str]:
        """Who decides on this party's behaviour. Alone in a room, it decides for itself."""
        return [each for each in self.parties if each != party] or [party]

    def apply(self, entry: Json) -> None:
        if entry["number"] != self.entries:
            raise ValueError("an entry of the room is missing")
        self.name, self.entries = entry["room"], self.entries + 1
        self.month = self.used(dt.datetime.fromisoformat(entry["time"]))
        self._apply_to_terms(entry)
        self._apply_to_runs(entry)

    def _apply_to_terms(self, entry: Json) -> None:
        who = entry["who"]
        match entry["event"]:
            case "opening":
                self.key, self.retention_days = entry["key_hash"], entry["retention_days"]
            case "agreement":
                self.agreement, self.parties = entry["agreement"], entry["parties"]
                self.matching = entry["matching"]
                self.proposed_retention = entry["policy"]["retention_days"]
                self.approvals, self.approvers, self.proposals = [], {}, {}
            case "approval":
                self.approvals = sorted({*self.approvals, who})
                if "user" in entry:
                    self.approvers[who] = entry["user"]
                if set(self.approvals) >= set(self.parties):
                    self.retention_days = self.proposed_retention
            case "upload":
                self.uploads[entry["table"]] = Upload.model_validate(entry | {"party": who})
                self.withdrawn = [each for each in self.withdrawn if each != who]
                _count(self.month.uploads, entry["table"])
                if entry["turned"]:
                    self.turned = sorted({*self.turned, entry["table"]})
            case "removal":
                self.uploads = {n: u for n, u in self.uploads.items() if n not in entry["tables"]}
            case "withdrawal" | "expiry":
                for table in entry["tables"]:
                    self.uploads[table].copy_name = None
                if entry["event"] == "withdrawal":
                    self.withdrawn = sorted({*self.withdrawn, who})
                    self.approvals = [each for each in self.approvals if each != who]
                    self.approvers.pop(who, None)
                self.ended = entry["ends"]
            case "proposal":
                proposal = Proposal(entry=entry["entry"], party=who, parameters=entry["parameters"])
                self.proposals[entry["name"]] = proposal
            case "vote" if entry["vote"] == "never":
                del self.proposals[entry["name"]]
            case "vote":
                self.proposals[entry["name"]].votes[who] = entry["vote"]

    def _apply_to_runs(self, entry: Json) -> None:
        who = entry["who"]
        match entry["event"]:
            case "run":
                _count(self.month.runs, who)
                _count(self.month.stopped, who)
                if entry["once"]:
                    del self.proposals[entry["name"]]
            case "preview":
                self.previews += 1
            case "figures":
                self._release(entry)
                self.blocks, self.cells = self.blocks + 1, self.cells + entry["cells"]
                self.history = digest([self.history, entry["block"]])
            case "answer":
                self._release(entry)
                # Its run counted as stopped, unless the month has turned since.
                self.month.stopped[who] = (
                    max(0, self.month.stopped.get(who, 0) - 1) + entry["stopped"]
                )
                if entry["reviewers"]:
                    self.reviews[entry["entry"]] = list(entry["reviewers"])
            case "review":
                self.reviews[entry["answer"]].remove(who)
                self.rejected += [] if entry["passed"] else [entry["answer"]]
                if not (entry["passed"] and self.reviews[entry["answer"]]):
                    del self.reviews[entry["answer"]]
            case "measurement":
                self.risk = entry["risk"]
            case "suspension":
                self.suspended[entry["party"]] = []
            case "restriction":
                self.restricted, self.turned = [], []
            case "lift" if entry["party"] is None:
                self.restricted = sorted({*(self.restricted or ()), who})
                if set(self.restricted) >= set(self.parties):
                    self.restricted = None
            case "lift":
                party = entry["party"]
                self.suspended[party] = sorted({*self.suspended[party], who})
                if set(self.suspended[party]) >= set(self.others(party)):
                    del self.suspended[party]
                    self.month.stopped.pop(party, None)

    def _release(self, entry: Json) -> None:
        self.risk = entry["risk"]
        if tables := entry["tables"]:
            owners = (self.uploads[each].party for each in tables)
            self.relied_on, self.turned = sorted({*self.relied_on, *owners}), []
            self.read = sorted({*self.read, *tables})
            self.recipients = sorted({*self.recipients, *self.parties})


def _count(counts: dict[str, int], name: str) -> None:
    counts[name] = counts.get(name, 0) + 1
