// The burn-down of a dataset, an allotment or a partner.

import { burnDown } from "../../charts/burndown.js";
import { api } from "../../lib/api.js";
import { fill } from "../../lib/dom.js";
import { select } from "../../ui/forms.js";
import { card, small, stack } from "../../ui/parts.js";
import { loading } from "../../ui/work.js";

/** An analyst is not sent the `policy`, and sees only their own charges. */
export function spendingCard(budget, policy, me) {
  const views = policy
    ? everyView(budget, policy)
    : [{ name: "Your charges", partners: [me.name], cap: budget.allotments[me.name]?.epsilon }];
  const body = stack();
  const show = (index) =>
    fill(
      body,
      loading(() => chart(budget, views[index])),
    );
  const options = views.map((each, index) => [index, each.name]);
  const picker =
    views.length > 1 &&
    select(options, 0, {
      "aria-label": "Whose burn-down",
      onchange: ({ target }) => show(target.value),
    });
  show(0);
  return card([policy ? "Burn-down" : "Your charges", picker], body);
}

function everyView(budget, policy) {
  const allotments = Object.entries(budget.allotments).map(([name, { epsilon }]) => {
    const members = policy.allotments[name]?.members;
    return {
      name: `Allotment: ${name}`,
      partners: members?.length ? members : [name],
      cap: epsilon,
    };
  });
  const others = Object.keys(budget.analysts).filter(
    (name) => !Object.hasOwn(budget.allotments, name),
  );
  return [
    { name: "Whole dataset", cap: budget.epsilon },
    ...allotments,
    ...others.map((name) => ({ name: `Partner: ${name}`, partners: [name] })),
  ];
}

async function daysOf({ dataset, period }, partner) {
  try {
    const { document } = await api("GET /v1/report", {
      query: { dataset, since: period.start, partner },
    });
    return document.datasets[0]?.days ?? [];
  } catch (error) {
    if (error.code === "unknown_partner") return [];
    throw error;
  }
}

async function chart(budget, { name, partners, cap }) {
  const spent = new Map();
  for (const partner of partners ?? [null]) {
    for (const each of await daysOf(budget, partner))
      spent.set(
        each.date,
        (spent.get(each.date) ?? 0) + (partner ? each.epsilon_charged : each.spent),
      );
  }
  if (![...spent.values()].some(Boolean)) return small("Nothing has been charged in this period.");
  const words = [
    cap == null ? "The ε charged up to each day." : "The ε left on each day.",
    cap != null && budget.period.end && "The dashed line is an even pace.",
    cap != null && partners && "Charges are simply added here, so the gauge can show more left.",
  ];
  return [
    burnDown({ name, period: budget.period, days: [...spent], cap }),
    small(words.filter(Boolean).join(" ")),
  ];
}
