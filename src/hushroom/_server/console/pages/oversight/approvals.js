// What waits for the privacy officer, the risk of the next period, and each room's approvals.

import { place } from "../../app/places.js";
import { DECIDERS } from "../../app/roles.js";
import { api, roomPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, setting } from "../../lib/format.js";
import { confirm, inform } from "../../ui/dialog.js";
import { field, input } from "../../ui/forms.js";
import {
  badge,
  button,
  card,
  disclosure,
  facts,
  link,
  notice,
  row,
  small,
} from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { loading } from "../../ui/work.js";
import { partiesTable, statusBadge } from "../room/standing.js";

export function approvalsPage(context) {
  const { datasets, rooms } = context.granted;
  return [
    datasets.map((dataset) =>
      loading(async () =>
        datasetCard(await api("GET /v1/policy", { query: { dataset } }), context),
      ),
    ),
    rooms.map((room) => loading(async () => roomCard(await api(`GET ${roomPath(room)}`)))),
  ];
}

const STALE = "What waits has changed since it was shown. Look at it again.";

const inWords = (risk) =>
  `a lifetime ε of ${number(risk.lifetime_epsilon)}, with a posterior bound of ${number(risk.posterior, 3)}`;

function datasetCard(record, context) {
  const { dataset, policy, waiting, accepted } = record;
  const waits = Object.keys(waiting).length > 0;
  const isOfficer = context.me.role === "officer" && context.me.name === policy.officer;
  const approve = () =>
    confirm({
      title: `Approve these changes to ${dataset}?`,
      body: [
        changes(record),
        small(
          "They take effect at once. If anything has changed since it was shown, nothing is approved.",
        ),
      ],
      label: "Approve",
      act: () =>
        api("POST /v1/policy/approve", { body: { dataset, shown: waiting } }).catch((error) => {
          if (error.code !== "stale_approval") throw error;
        }),
      done: (approved) =>
        approved
          ? context.refresh(`The changes to ${dataset} are approved.`)
          : inform("Nothing was approved", h("p", STALE)).then(() => context.refresh()),
    });
  return card(
    [
      `Dataset ${dataset}`,
      waits
        ? badge("warn", `Waits for ${policy.officer}`)
        : badge("good", "Nothing waits for the officer"),
    ],
    waits && [changes(record), isOfficer && row(button("Approve changes", approve, ".primary"))],
    !policy.officer &&
      small("The policy names no privacy officer, so a change to it takes effect at once."),
    record.to_accept && !waiting.acceptance && acceptance(record, context),
    accepted && h("p", `Accepted so far: ${inWords(accepted)}.`),
    disclosure(
      "The policy in force",
      facts(Object.entries(policy).map(([name, value]) => [h("code", name), setting(value)])),
    ),
  );
}

function changes({ policy, waiting, accepted }) {
  const before = (name) =>
    name === "acceptance" ? accepted && inWords(accepted) : name in policy ? policy[name] : "–";
  const columns = [
    ["Setting", ([name]) => h("code.whole", name)],
    ["In force", ([name]) => setting(before(name))],
    [
      "Proposed",
      ([name, value]) => h("strong", name === "acceptance" ? inWords(value) : setting(value)),
    ],
  ];
  return table("Changes that wait", columns, Object.entries(waiting));
}

function acceptance({ dataset, policy, to_accept: risk }, { me, is, refresh }) {
  const text = `One more period means ${inWords(risk)}. That is above the limit of ${number(policy.max_risk)}, so the period stays closed until its risk is accepted.`;
  const defers = policy.officer && policy.officer !== me.name;
  function accept() {
    const reason = input();
    confirm({
      title: `Accept a higher risk for ${dataset}?`,
      body: [
        h("p", text),
        defers && h("p", `It then waits for ${policy.officer} to approve it.`),
        field("Reason, for the log", reason),
      ],
      label: "Accept the risk",
      danger: true,
      act: () =>
        api("POST /v1/policy/accept", { body: { dataset, reason: reason.value.trim() || null } }),
      done: ({ waiting }) =>
        refresh(
          waiting.acceptance
            ? `The acceptance waits for ${policy.officer}.`
            : "The risk is accepted.",
        ),
    });
  }
  return notice(
    "warn",
    "The next period needs a decision",
    text,
    is(DECIDERS) && row(button("Review and accept", accept, ".slim")),
  );
}

function roomCard(shown) {
  return card(
    [`Room ${shown.room}`, statusBadge(shown)],
    partiesTable(shown),
    h(
      "div.row.apart",
      small("Each party approves with its own token. Nobody can approve for it."),
      link("Read the agreement", place("agreement", { room: shown.room }), ".slim"),
    ),
  );
}
