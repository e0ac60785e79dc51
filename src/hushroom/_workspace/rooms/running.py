"""Takes a run or a preview from its request to its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hushroom._catalog.schema import parse_value
from hushroom._errors import InputError, Refused
from hushroom._gate.rooms import preview as previews
from hushroom._gate.rooms.exact import ExactGate, Passed
from hushroom._plan.fingerprint import fingerprint
from hushroom._plan.release import Release
from hushroom._plan.types import INTEGER, TEXT, Row
from hushroom._results.content import Content
from hushroom._results.rows import MAX_CELLS
from hushroom._results.spelling import shown
from hushroom._workspace.rooms import wording
from hushroom._workspace.rooms.agreement import settle
from hushroom._workspace.rooms.answers import RoomAnswer, hand_over
from hushroom._workspace.rooms.awaiting import require_uploads
from hushroom._workspace.rooms.compiling import Compiler, ad_hoc, look_up
from hushroom._workspace.rooms.sitting import Sitting
from hushroom._workspace.rooms.uploads import expiring

_MAX_SEGMENTS = 1000


def run(
    sitting: Sitting, text: str, given: Mapping[str, object] | None, is_sql: bool = False
) -> RoomAnswer:
    """`text` is a template's name, or ad hoc SQL."""
    compiler = _prepared(sitting)
    wanted = (ad_hoc if is_sql else look_up)(sitting, text)
    request = compiler.run_of(wanted, given)
    query, limits = request.query, sitting.desk.limits

    def finish(passed: Passed) -> Content:
        select, most = query.select, MAX_CELLS // len(query.names)
        limit = most + 1 if select.limit is None else min(select.limit, most + 1)
        withheld = query.releases and not any(passed.rows.values())
        rows = [] if withheld else compiler.engine.select(replace(select, limit=limit), passed.rows)
        if len(rows) > most:
            message = f"the answer has too many values: the limit is {MAX_CELLS:,}"
            raise Refused(message, "add a LIMIT, or aggregate.", code="too_large")
        notes = [*wording.notes_on(query, passed, limits), *wording.on_precision(query, passed)]
        types = tuple(each.type for each in select.outputs)
        return Content(list(query.names), types, rows, [], [*notes, *query.notes])

    gate = ExactGate(sitting.desk, request, compiler.schema, compiler.engine)
    return hand_over(sitting, *gate.answer(sitting.history, finish))


def preview(
    sitting: Sitting, name: str, given: Mapping[str, object] | None, segments: Sequence[object]
) -> RoomAnswer:
    compiler = _prepared(sitting)
    request = compiler.run_of(look_up(sitting, name), given)
    if not request.query.releases:
        raise InputError(f"{name} counts no people", "run it, since it reads only public tables.")
    finest = max(request.query.releases, key=lambda each: len(each.keys))
    listed = _segments(finest, segments) if segments else None
    releases = [
        previews.headcount_of(each, listed if each is finest else None)
        for each in request.query.releases
    ]
    floor, epsilon = sitting.desk.limits.floor, sitting.spec.settings.policy.preview_epsilon

    def finish(sizes: list[list[previews.Size]]) -> Content:
        rows: list[Row] = [
            (
                ", ".join(map(shown, each.key)) or "(all)",
                max(0, round(each.people)),
                round(each.margin),
                _verdict(each, floor),
            )
            for found in sizes
            for each in found
        ]
        notes = [
            f"These are noisy counts (ε = {epsilon:g}) of the people in each segment's smallest "
            f"figure, with a 95% margin. A figure needs {floor} people, and can still be "
            "withheld by another rule."
        ]
        if any(each.public_keys is None for each in releases):
            notes.append(
                "A segment that is not listed is too small or borderline. "
                "To see it, name it with --segment."
            )
        columns = ["segment", "people", "margin", "verdict"]
        return Content(columns, (TEXT, INTEGER, INTEGER, TEXT), rows, [], notes)

    request = replace(request, identity=fingerprint("preview", request.identity, listed))
    found = previews.preview(
        sitting.desk, request, releases, compiler.schema, compiler.engine, finish
    )
    return hand_over(sitting, *found)


def _prepared(sitting: Sitting) -> Compiler:
    settle(sitting)
    require_uploads(sitting)
    with sitting.desk.open() as (log, _):
        # Compiling can read a party's public table, which waits for the approvals too.
        sitting.desk.authorise(log, ())
    sitting.notes += [f"Warning: {each}" for each in expiring(sitting)]
    return Compiler(sitting)


def _segments(release: Release, given: Sequence[object]) -> list[Row]:
    if len(release.keys) != 1 or len(given) > _MAX_SEGMENTS:
        hint = f"name up to {_MAX_SEGMENTS:,}, for a template that groups by one thing."
        raise InputError("segments cannot be named for this preview", hint)
    type_ = release.keys[0].expression.type
    try:
        return [(parse_value(str(each), type_),) for each in given]
    except (ValueError, ArithmeticError, KeyError):
        hint = "write each as the template's answer would show it."
        raise InputError(
            f"a segment does not fit the template's groups, of type {type_}", hint
        ) from None


def _verdict(size: previews.Size, floor: int) -> str:
    if abs(size.people - floor) <= size.margin:
        return "borderline"
    return "large enough" if size.people > floor else "too small"
