// Each dataset's budget: gauges, warnings, the burn-down and who has spent it.

import { place } from "../../app/places.js";
import { OVERSEERS } from "../../app/roles.js";
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { counted, day, epsilon, moment, number } from "../../lib/format.js";
import { entryList } from "../../ui/entries.js";
import { gauge } from "../../ui/gauge.js";
import { badge, card, figures, notice, small } from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { loading } from "../../ui/work.js";
import { spendingCard } from "./spending.js";

export function budgetPage(context) {
  const oversees = context.is(OVERSEERS);
  const one = (dataset) =>
    loading(async () => {
      const query = { dataset };
      const [budget, record] = await Promise.all([
        api("GET /v1/budget", { query }),
        oversees && api("GET /v1/policy", { query }),
      ]);
      return [
        summary(budget),
        h("div.columns", spendingCard(budget, record.policy, context.me), shares(budget, oversees)),
      ];
    });
  return [context.granted.datasets.map(one), oversees && alerts()];
}

function summary(budget) {
  const { period, lifetime, forecast_exhaustion: exhaustion } = budget;
  const dates = period.end
    ? `${day(period.start)} until ${day(period.end)}`
    : `Since ${day(period.start)}, never renewed`;
  const warning = (text) => {
    const decision = /policy accept|privacy officer/.test(text);
    return notice(
      "warn",
      null,
      h("p", text, " ", decision && h("a", { href: place("approvals") }, "Go to approvals")),
    );
  };
  return card(
    [
      budget.dataset,
      h("span.small", dates),
      badge("neutral", `${epsilon(budget.epsilon)}, δ = ${number(budget.delta)}`),
    ],
    figures(
      [
        "Left",
        epsilon(budget.remaining),
        budget.reserved
          ? `and ${number(budget.reserved)} reserved for the plan`
          : `of ${number(budget.epsilon)}`,
      ],
      ["Spent", epsilon(budget.spent), "by everyone together"],
      [
        "At this pace",
        exhaustion ? day(exhaustion) : "It lasts",
        exhaustion ? "is when queries stop" : period.end && "to the end of the period",
      ],
      [
        "Posterior bound",
        number(lifetime.posterior, 3),
        `limit ${number(lifetime.max_risk)}, at a lifetime ε of ${number(lifetime.epsilon)}`,
      ],
    ),
    gauge(`Budget of ${budget.dataset}`, budget.remaining, budget.epsilon, budget.reserved),
    budget.warnings.map(warning),
  );
}

function shares({ allotments, analysts, partitions }, oversees) {
  const allotment = ([name, each]) =>
    h(
      "div.stack.close",
      h(
        "div.row.apart",
        h("strong", name),
        h(
          "span.quiet",
          `${number(each.remaining)} of ${number(each.epsilon)} left · ${counted(each.queries, "query", "queries")}`,
        ),
      ),
      gauge(`Allotment ${name}`, each.remaining, each.epsilon),
    );
  const [given, askers, parts] = [allotments, analysts, partitions].map(Object.entries);
  const askerColumns = [
    ["Asked by", ([name]) => name],
    ["Queries", ([, each]) => number(each.queries), ".number"],
    ["Charged, ε", ([, each]) => number(each.epsilon), ".number"],
  ];
  return card(
    oversees ? "Allotments and partners" : "Your part",
    given.length
      ? given.map(allotment)
      : small("There is no allotment, so queries draw on the dataset’s budget alone."),
    askers.length
      ? table("Charges by user", askerColumns, askers, { grid: true })
      : small("Nothing has been charged in this period."),
    parts.length > 0 &&
      table(
        "Partitions",
        [
          ["Partition", ([name]) => name],
          ["Spent, ε", ([, spent]) => number(spent), ".number"],
        ],
        parts,
      ),
  );
}

function alerts() {
  const columns = [
    ["When", (each) => moment(each.time), ".whole"],
    ["Dataset", (each) => each.dataset],
    ["Alert", (each) => each.message, ".rest"],
  ];
  return card(
    "Alerts",
    entryList({
      label: "Alerts",
      query: { kind: "alert" },
      columns,
      none: small("No alert has been raised."),
    }),
  );
}
