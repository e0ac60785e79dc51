// Where a room and its parties stand.

import { place } from "../../app/places.js";
import { api, roomPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { listed, number } from "../../lib/format.js";
import { badge, link, notice, row } from "../../ui/parts.js";
import { table } from "../../ui/table.js";

const STATUSES = {
  open: ["good", "Open"],
  unapproved: ["warn", "Not approved yet"],
  restricted: ["bad", "Restricted"],
  ended: ["neutral", "Ended"],
};

export const fetchRoom = (room) => api(`GET ${roomPath(room)}`);
export const statusBadge = ({ status }) => badge(...STATUSES[status]);

/** A decision of the user's party, such as "approve". */
export const decide = (room, action, body, watch) =>
  api(`POST ${roomPath(room, action)}`, { body, watch });

function approvalOf({ approved, approved_by: by, withdrawn, suspended }) {
  const state = withdrawn
    ? badge("neutral", "Withdrawn")
    : approved
      ? badge("good", "Approved")
      : badge("warn", "Has not approved");
  return row(
    state,
    suspended && badge("bad", "Suspended"),
    approved && h("span.small", by ? `by ${by}` : "on the machine"),
  );
}

export function partiesTable({ parties }, own) {
  const columns = [
    ["Party", ([name]) => [h("strong", name), name === own && h("span.quiet", " (you)")]],
    ["Standing", ([, each]) => approvalOf(each)],
    ["Runs left this month", ([, each]) => number(each.runs_left), ".number"],
    ["Runs stopped", ([, each]) => number(each.stopped_runs), ".number"],
  ];
  return table("Parties", columns, Object.entries(parties));
}

export const endedNotice = ({ ended }) =>
  notice(
    "neutral",
    "This room has ended",
    `It ended since ${ended}. Its data is deleted, and its log and results remain.`,
  );

/** Why a party can run nothing now, if that is so. */
export function obstacle(shown, party) {
  const go = (label, page) => row(link(label, place(page, { room: shown.room }), ".slim"));
  const waiting = Object.keys(shown.parties).filter((name) => !shown.parties[name].approved);
  if (shown.ended) return endedNotice(shown);
  if (shown.awaited.length)
    return notice(
      "warn",
      "The room waits for data",
      `${listed(shown.awaited)} must be uploaded first.`,
      go("Go to the agreement", "agreement"),
    );
  if (waiting.length)
    return notice(
      "warn",
      "The room is not open yet",
      `It waits for the approval of ${listed(waiting)}.`,
      go("Go to the agreement", "agreement"),
    );
  if (shown.status === "restricted")
    return notice(
      "bad",
      "The room is restricted",
      "Nothing new is released until every party lifts that.",
      go("Go to room risk", "monitor"),
    );
  if (shown.parties[party]?.suspended)
    return notice(
      "bad",
      "Your party is suspended",
      "Too many of its runs were stopped as differencing. The other parties can lift that.",
    );
  return null;
}
