// The answers that a user was given, and one of them opened again.

import { answerCard } from "../../answers/card.js";
import { place } from "../../app/places.js";
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { moment, number } from "../../lib/format.js";
import { entryList } from "../../ui/entries.js";
import { button, card, empty, link, small } from "../../ui/parts.js";
import { sqlBlock } from "../../ui/sql.js";

const WHEN = ["When", (entry) => moment(entry.time), ".whole"];
const open = (entry) =>
  link("Open", place("answer", { entry }), ".slim", { "aria-label": `Open answer ${entry}` });

export function historyPage({ me, granted }) {
  const dataset = granted.datasets.length > 1 && ["Dataset", (entry) => entry.dataset];
  const own = entryList({
    label: "Your answers",
    query: { kind: "answer", who: me.name },
    columns: [
      ["Query", (entry) => h("code.clipped", entry.text ?? "(redacted)"), ".wide"],
      dataset,
      WHEN,
      [
        "Charge, ε",
        (entry) => (entry.charge.epsilon ? number(entry.charge.epsilon) : "free"),
        ".number",
      ],
      ["Groups shown", (entry) => number(entry.groups?.shown), ".number"],
      ["", (entry) => entry.text != null && open(entry.entry), ".number"],
    ],
    none: empty(
      "You have no answers yet",
      "Each answer is kept here, and is free to open again.",
      link("Write a query", place("query")),
    ),
  });
  const published = entryList({
    label: "Published answers",
    query: { kind: "publication" },
    columns: [
      ["Name", (entry) => entry.name, ".wide"],
      dataset,
      WHEN,
      ["By", (entry) => entry.who],
      ["", (entry) => open(entry.entry), ".number"],
    ],
    none: small("Nothing has been published yet."),
  });
  return [
    card("Your answers", own),
    card(me.role === "steward" ? "Published" : "Published to you", published),
  ];
}

export async function answerPage({ query, drafts }) {
  const entry = Number(query.entry);
  const [answer, { entries }] = await Promise.all([
    api(`GET /v1/answers/${entry}`),
    api("GET /v1/log", { query: { before: entry + 1, limit: 1 } }),
  ]);
  // The SQL of an answer that was published is the steward's, and is not sent.
  const own = (each) => each.entry === entry && each.text;
  const asked = !answer.synthetic && entries.find(own);
  const edit = () => {
    const key = `query ${asked.dataset}`;
    drafts[key] = { ...drafts[key], sql: asked.text };
    location.hash = place("query", { dataset: asked.dataset });
  };
  return [
    asked && card(["Query", button("Edit as a new query", edit, ".slim")], sqlBlock(asked.text)),
    answerCard(answer, entry),
  ];
}
