// What is left to spend, beside the editor.

import { fill } from "../../lib/dom.js";
import { labelledGauge } from "../../ui/gauge.js";
import { card, stack } from "../../ui/parts.js";

/** What a user's query draws on. An analyst is sent only their own allotments, a steward all. */
export function purses(budget, me) {
  const own = Object.entries(budget.allotments).filter(
    ([name]) => me.role === "analyst" || name === me.name,
  );
  const label = (name) => (own.length > 1 ? `Allotment ${name}` : "Your allotment");
  return [
    ...own.map(([name, each]) => ({ ...each, label: label(name), reserved: 0 })),
    { ...budget, label: "The dataset" },
  ];
}

export function balanceCard(budget, me) {
  const body = stack();
  const line = ({ label, remaining, epsilon, reserved }) =>
    labelledGauge(label, remaining, epsilon, reserved);
  const update = (latest) => fill(body, purses(latest, me).map(line));
  update(budget);
  return { element: card("Budget left", body), update };
}
