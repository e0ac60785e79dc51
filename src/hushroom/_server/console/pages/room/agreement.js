// A room's terms, who has approved them, and a party's own approval and withdrawal.

import { h } from "../../lib/dom.js";
import { counted, listed, number, percent } from "../../lib/format.js";
import { confirm } from "../../ui/dialog.js";
import { button, card, disclosure, facts, notice, row, small } from "../../ui/parts.js";
import { sqlBlock } from "../../ui/sql.js";
import { signature } from "./parameters.js";
import { decide, endedNotice, fetchRoom, partiesTable, statusBadge } from "./standing.js";
import { tablesCard } from "./tables.js";

export async function agreementPage(context) {
  const shown = await fetchRoom(context.room);
  const { terms } = shown;
  const standing = card(
    ["Parties", statusBadge(shown)],
    partiesTable(shown, context.party),
    terms &&
      small(
        terms.operator
          ? `The machine is run by ${terms.operator}, who could read its files. `
          : "The terms do not say who runs the machine. ",
        "Agreement ",
        h("code", shown.agreement),
      ),
    terms && context.party && approval(shown, context),
  );
  if (!terms) return [endedNotice(shown), standing];
  return [
    shown.notes.map((each) => notice("warn", null, each)),
    standing,
    tablesCard(shown, context),
    h("div.columns", rulesCard(terms), templatesCard(terms)),
    context.party && !shown.parties[context.party]?.withdrawn && withdrawal(context),
  ];
}

function approval({ room, agreement, parties, awaited }, { party, refresh }) {
  // What was approved for a party on the machine is still for its own user to confirm.
  if (parties[party]?.approved_by) return null;
  if (awaited.length)
    return small(
      `It can be approved once ${listed(awaited)} ${awaited.length > 1 ? "are" : "is"} uploaded, since columns are part of the terms.`,
    );
  const approve = () =>
    confirm({
      title: `Approve ${room} for ${party}?`,
      body: [
        h(
          "p",
          "Once every party has approved, each can run the templates on your tables and get exact figures. What is released cannot be taken back.",
        ),
        small(
          "This approves only the terms on this page, agreement ",
          h("code", agreement.slice(0, 12)),
          ". If they have changed since, nothing is approved.",
        ),
      ],
      label: "Approve",
      act: (watch) => decide(room, "approve", { agreement }, watch),
      done: ({ status }) =>
        refresh(
          status === "open" ? "You have approved, and the room is open." : "You have approved.",
        ),
    });
  return row(
    button("Approve the agreement", approve, ".primary"),
    h("span.small", "Read the tables, rules and templates below first."),
  );
}

function rulesCard({ policy, min_cohort: cohort }) {
  const people = counted(policy.dominance_people, "person", "people");
  return card(
    "Rules",
    facts([
      ["Smallest cohort", `${number(cohort)} people, in any figure or difference of figures`],
      ["Limit on the isolation score", number(policy.max_risk)],
      [
        "Dominance",
        `${people} and ${percent(policy.dominance_share)} of a total, with a margin of ${percent(policy.dominance_margin)}`,
      ],
      ["Runs", `${number(policy.runs_per_month)} a month for each party`],
      ["Suspension", `after ${counted(policy.max_withheld_runs, "stopped run")} in a month`],
      [
        "Previews",
        `${number(policy.max_previews)} in all, each at ε = ${number(policy.preview_epsilon)}`,
      ],
      ["Uploads", `${number(policy.uploads_per_month)} a month for each table`],
      ["Data is kept", `${counted(policy.retention_days, "day")} from its last upload`],
      ["SQL that nobody approved", policy.ad_hoc ? "Allowed" : "Refused"],
      ["Results are reviewed first", policy.output_review ? "Yes, by the other parties" : "No"],
    ]),
  );
}

function templatesCard({ templates }) {
  const one = ([name, { sql, parameters }]) =>
    h(
      "div.stack.close",
      h("h3", name),
      small(signature(parameters)),
      disclosure("SQL", sqlBlock(sql)),
    );
  const all = Object.entries(templates);
  return card(
    "Templates",
    all.length
      ? h("div.stack.divided", all.map(one))
      : small("There is none, so only accepted proposals run."),
  );
}

function withdrawal({ room, party, refresh }) {
  const consequence =
    "Your party’s data is deleted. If any figure was released from it, the room ends for good, for every party.";
  const withdraw = () =>
    confirm({
      title: `Withdraw ${party} from ${room}?`,
      body: `${consequence} This cannot be undone.`,
      typed: "withdraw",
      label: "Withdraw",
      danger: true,
      act: () => decide(room, "withdraw"),
      done: () => refresh("You have withdrawn, and your party’s data is deleted."),
    });
  return card(
    ["Leaving", button("Withdraw from the room", withdraw, ".slim.danger")],
    small(consequence),
  );
}
