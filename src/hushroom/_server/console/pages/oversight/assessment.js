// The findings of a risk assessment.

import { h } from "../../lib/dom.js";
import { counted, listed, number, percent } from "../../lib/format.js";
import { riskMeter } from "../../ui/gauge.js";
import { bullets, card, figures, passBadge, small } from "../../ui/parts.js";
import { table } from "../../ui/table.js";

export function assessment(found) {
  const details = [classSizes(found), adversaries(found), drivers(found), sensitive(found)];
  return [verdict(found), h("div.columns.pairs", details)];
}

function verdict(found) {
  const interval = found.population_interval?.map(percent).join(" to ");
  return card(
    [`Assessment of ${found.source}`, passBadge(found.passes)],
    figures(
      [
        "Highest record risk",
        number(found.max_risk, 3),
        `This is what must be below ${number(found.limit)}`,
      ],
      [
        "People above the limit",
        number(found.at_risk),
        `${percent(found.at_risk / found.people)} of ${number(found.people)}`,
      ],
      ["Unique people", number(found.uniques), `The smallest class has k = ${number(found.k)}`],
      [
        "Mean record risk",
        number(found.mean_risk, 3),
        `over ${counted(found.classes, "class", "classes")}`,
      ],
      interval && [
        "Unique in the population",
        percent(found.population_uniqueness),
        `95% interval: ${interval}`,
      ],
    ),
    riskMeter("Highest record risk", found.max_risk, found.limit, found.passes),
    h(
      "p",
      `People who match on ${listed(found.attributes)} form a class, and a person’s record risk is 1 in the size of their class. `,
      "It is the risk of giving out the table itself. Private answers have a bound of their own, which a certificate states.",
    ),
    bullets(found.notes),
  );
}

function classSizes({ class_sizes: sizes }) {
  const span = ({ smallest, largest }) =>
    smallest === largest ? number(smallest) : `${number(smallest)} to ${number(largest)}`;
  const columns = [
    ["Class size", span, ".whole"],
    ["Classes", (each) => number(each.classes), ".number"],
    ["People", (each) => number(each.people), ".number"],
    ["Highest risk", (each) => number(1 / each.smallest, 3), ".number"],
  ];
  return card("Class sizes", table("Class sizes", columns, sizes, { grid: true }));
}

function adversaries(found) {
  const hedge = found.population ? "about " : "at most ";
  const rows = [
    ["Prosecutor", "Seeks one person, known to be in the data", number(found.prosecutor_risk, 3)],
    [
      "Journalist",
      "Seeks one person, who may not be in it",
      hedge + number(found.journalist_risk, 3),
    ],
    ["Marketer", "Tries everyone, and is right on average", hedge + number(found.marketer_risk, 3)],
  ];
  const columns = [
    ["Adversary", ([name, who]) => [name, small(who)]],
    ["Risk", (each) => each[2], ".number"],
  ];
  return card(
    "The chance of picking the right person",
    table("Risk by adversary", columns, rows, { grid: true }),
  );
}

function drivers(found) {
  const columns = [
    ["Without", (each) => each.name],
    ["Above the limit", (each) => number(each.at_risk), ".number"],
    ["Highest risk", (each) => number(each.max_risk, 3), ".number"],
    ["Result", (each) => passBadge(each.passes), ".number"],
  ];
  return (
    !found.passes &&
    found.drivers.length > 1 &&
    card(
      "If one attribute were removed",
      table("Risk without each attribute", columns, found.drivers),
    )
  );
}

function sensitive(found) {
  const columns = [
    ["Column", (each) => each.name],
    ["l-diversity", (each) => number(each.l), ".number"],
    ["t-closeness", (each) => number(each.t, 2), ".number"],
    ["People revealed", (each) => number(each.revealed), ".number"],
  ];
  return (
    found.sensitive.length > 0 &&
    card("What a class gives away", table("Sensitive columns", columns, found.sensitive))
  );
}
