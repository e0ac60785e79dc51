// A party's earlier results, and those of others that are held for its review.

import { roomAnswerCard } from "../../answers/card.js";
import { Grid } from "../../answers/grid.js";
import { rowsTable } from "../../answers/rows.js";
import { place } from "../../app/places.js";
import { api, roomPath } from "../../lib/api.js";
import { fill, h, reveal } from "../../lib/dom.js";
import { listed, moment, number } from "../../lib/format.js";
import { confirm } from "../../ui/dialog.js";
import { entryList } from "../../ui/entries.js";
import { badge, button, card, empty, link, row, small, stack } from "../../ui/parts.js";
import { sqlBlock } from "../../ui/sql.js";
import { Task } from "../../ui/work.js";
import { decide, fetchRoom } from "./standing.js";

export async function resultsPage(context) {
  const { room, party } = context;
  const { reviews, ended } = await fetchRoom(room);
  const holders = ({ entry }) => reviews.find((each) => each.entry === entry)?.waiting;
  // Repeating another party's run gives its stored result, which is then read through that replay.
  // The log comes latest first, so a replay is seen before the result that it is of.
  const replays = new Map();
  const keep = (entry) => {
    if (entry.event !== "replay")
      return Boolean(entry.answer_hash) && (entry.who === party || replays.has(entry.entry));
    if (entry.who === party) replays.set(entry.answer, entry.entry);
    return false;
  };
  const open = ({ entry, who }) => {
    const href = place("result", { room, entry: who === party ? entry : replays.get(entry) });
    return link("Open", href, ".slim", { "aria-label": `Open result ${entry}` });
  };
  const columns = [
    ["Template", (entry) => h("strong", entry.name ?? "Own SQL")],
    ["Computed", (entry) => moment(entry.time), ".whole"],
    [
      "Outcome",
      (entry) =>
        holders(entry) ? badge("warn", `Held for ${listed(holders(entry))}`) : outcome(entry),
    ],
    ["Room risk", (entry) => number(entry.risk), ".number"],
    ["", (entry) => !holders(entry) && open(entry), ".number"],
  ];
  const none = empty(
    "Your party has no results yet",
    "Each result is kept here, also after the room has ended.",
    !ended && link("Run a template", place("run")),
  );
  return [
    ended
      ? null
      : reviews
          .filter((each) => each.waiting.includes(party))
          .map(({ entry }) => review(entry, context)),
    card(
      "Earlier results",
      entryList({
        label: "Earlier results",
        query: { kind: "room", about: room },
        keep,
        columns,
        none,
      }),
    ),
  ];
}

function outcome({ event, stopped, tables, withheld }) {
  if (event === "sizes") return badge("neutral", "Preview");
  if (stopped) return badge("bad", "Stopped as differencing");
  if (withheld.length && !tables.length) return badge("warn", "Withheld");
  // The floor is named for every grouped result, since whether it withheld anything is private.
  const partly = withheld.some((rule) => rule !== "floor");
  return badge("good", partly ? "Released in part" : "Released");
}

function review(entry, { room, refresh }) {
  const task = new Task();
  const verdict = (release, label, consequence) => {
    const act = () => decide(room, "review", { entry, release });
    const done = () => refresh(`You ${release ? "passed" : "rejected"} result ${entry}.`);
    return button(
      label,
      () =>
        confirm({
          title: `${label} result ${entry}?`,
          body: consequence,
          label,
          danger: !release,
          act,
          done,
        }),
      release ? ".primary" : ".danger",
    );
  };
  const show = (held) => {
    const actions = row(
      verdict(
        true,
        "Release",
        `Once every reviewer has passed it, ${held.party} gets these figures. That cannot be taken back.`,
      ),
      verdict(false, "Reject", `These figures are then never given to ${held.party}.`),
    );
    reveal(
      fill(
        body,
        h("p", `It was run by ${held.party}.`),
        sqlBlock(held.sql),
        rowsTable(new Grid(held)),
        actions,
      ).parentElement,
    );
  };
  const look = task.guards(
    button("Look at it", () => task.run("Opening", () => decide(room, "review", { entry }), show)),
  );
  const body = stack(row(look, small("That you looked is logged.")), task.element);
  return card([`Result ${entry}`, badge("warn", "Waits for your review")], body);
}

export async function resultPage({ room, query }) {
  const entry = Number(query.entry);
  const answer = await api(`GET ${roomPath(room, `answers/${entry}`)}`);
  const logged = async (index) =>
    (await api("GET /v1/log", { query: { before: index + 1, limit: 1 } })).entries.find(
      (each) => each.entry === index,
    );
  const given = await logged(entry);
  const first = given?.event === "replay" ? await logged(given.answer) : given;
  return [
    first?.text && card(first.name ?? "Own SQL", sqlBlock(first.text)),
    roomAnswerCard(answer, room, { entry, preview: first?.event === "sizes" }),
  ];
}
