"""A room's answer, and who may read one that is stored."""

from dataclasses import dataclass, field
from typing import Any

from hushroom._errors import InputError, Refused
from hushroom._ledger.log import Log
from hushroom._ledger.signing import Json
from hushroom._ledger.storage import damaged
from hushroom._ledger.verification import salted
from hushroom._plan.types import Type
from hushroom._results.content import Content, plain
from hushroom._results.report import Record, Report
from hushroom._results.tabular import Tabular
from hushroom._workspace.rooms.sitting import Sitting


@dataclass(frozen=True)
class RoomAnswer(Tabular):
    """Exact figures from a room, or the noisy counts of a preview.

    A withheld group has no row, and `notes` names the rule. `risk` is the room's isolation
    score, rounded up. `receipt` proves that the answer is in the log, as entry number `entry`,
    where its hash is hidden by `salt`.
    """

    columns: list[str]
    rows: list[tuple[Any, ...]]
    risk: float
    replayed: bool
    receipt: str = field(repr=False)
    notes: list[str]
    entry: int
    computed_at: str
    salt: str = field(repr=False)
    _types: tuple[Type, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The answer as JSON values: dates in ISO 8601, and decimals as numbers."""
        return {name: plain(value) for name, value in vars(self).items() if name[0] != "_"}

    def _report(self) -> Report:
        line = (
            f"The room's risk is at most {self.risk:g}: monitored, not "
            f"proven. Log entry {self.entry}."
        )
        record = Record(line, 0, 0, self.entry, self.computed_at, self.receipt, self.replayed)
        return Report(self.columns, self._types, self.rows, [], self.notes, record)


def hand_over(sitting: Sitting, index: int, replayed: bool) -> RoomAnswer:
    """Privacy: every answer leaves from the ledger, and only once its reviewers have passed it."""
    desk = sitting.desk
    with desk.open() as (log, state):
        first, content, salt = stored(log, index)
        entry = index
        if replayed:
            fields = {name: first[name] for name in ("answer_hash", "computed_at", "name")}
            entry = desk.append(
                log, "replay", sitting.text, answer=index, risk=state.risk, **fields
            )
        receipt = log.receipt(entry)
    if index in state.rejected:
        hint = "ask the other parties why, and propose something coarser."
        raise Refused(f"the answer of entry {index} was rejected in review", hint, code="rejected")
    if waiting := [each for each in state.reviews.get(index, ()) if each != desk.party]:
        sitting.text = None
        if state.ended:
            message = f"the room ended before entry {index} was reviewed"
            raise Refused(message, "it is never released.", code="room_ended")
        raise Refused(
            f"the answer is held as entry {index}, for review by {' and '.join(waiting)}",
            f'they run "hushroom room review {state.name} {index} --as PARTY". Then '
            f'"hushroom room answer {state.name} {index} --as {desk.party}" gives it.',
            code="awaits_review",
        )
    notes = [*content.notes, *sitting.notes]
    if replayed:
        when = first["time"].replace("T", " ").removesuffix("+00:00")
        notes.insert(0, f"Stored answer, computed at {when} UTC. It did not count as a run.")
    if desk.party in state.suspended:
        notes.append(f"Alert: {desk.party} is now suspended, until the other parties lift that.")
    return RoomAnswer(
        content.columns,
        content.rows,
        state.risk,
        replayed,
        receipt,
        notes,
        entry,
        first["time"],
        salt,
        content.types,
    )


def read(sitting: Sitting, number: int) -> RoomAnswer:
    """An answer that the party asked for itself."""
    desk = sitting.desk
    with desk.open() as (log, _):
        entry = log.entry(number) if isinstance(number, int) and 0 <= number < log.size else {}
    if entry.get("id") != desk.room or "answer_hash" not in entry:
        hint = f'"hushroom room log {sitting.spec.name}" lists the answers.'
        raise InputError(
            f"entry {number} is not an answer of this room", hint, code="unknown_answer"
        )
    if entry["who"] != desk.party:
        hint = "run the same template yourself, which gives the stored answer."
        raise Refused(f"this answer was not given to {desk.party}", hint, code="not_recipient")
    return hand_over(sitting, entry.get("answer", number), replayed=True)


def stored(log: Log, index: int) -> tuple[Json, Content, str]:
    if (item := log.shelf.get("answer", str(index))) is None:
        hint = "its query was redacted, and the answer with it."
        raise InputError(f"entry {index} has no stored answer", hint, code="unknown_answer")
    entry, content = log.entry(index), Content.from_json(item.body)
    if salted(content.hash(), item.body["salt"]) != entry["answer_hash"]:
        raise damaged(f"the stored answer of entry {index} has been changed")
    return entry, content, item.body["salt"]
