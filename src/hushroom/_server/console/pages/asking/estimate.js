// What a query would cost and how close it would be, with the one button that spends.

import { h } from "../../lib/dom.js";
import { epsilon, number } from "../../lib/format.js";
import {
  badge,
  bullets,
  button,
  card,
  disclosure,
  figures,
  notice,
  row,
  small,
  sortNotes,
} from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { purses } from "./balance.js";

export function estimateCard(found, me, { task, spend, done, afresh }) {
  const { warnings, others } = sortNotes(found.notes);
  const allowed = found.affordable || found.replayed;
  const refusal = others.find((each) => each.startsWith("It would be refused"));
  const groups =
    found.groups === null
      ? "Each group"
      : found.groups === 1
        ? "The answer"
        : `Each of the ${number(found.groups)} groups`;
  const go = task.guards(
    button(labelOf(found), () => task.run("Answering", spend, done), ".primary"),
  );
  const shown = card(
    ["Estimate", badge("neutral", "Estimating is free")],
    figures(
      [
        "Cost",
        epsilon(found.charge.epsilon),
        found.charge.delta ? `δ = ${number(found.charge.delta)}` : null,
      ],
      ...remainders(found, me, allowed),
    ),
    found.replayed &&
      notice("good", null, "This was answered before, so the stored answer is free."),
    !allowed &&
      notice(
        "bad",
        "This cannot be afforded",
        refusal,
        refusal?.includes("stops below")
          ? "No smaller ε would help. Stored answers are still free."
          : "Choose a smaller ε, or ask the steward about the budget.",
      ),
    warnings,
    found.parts.length > 0 && errorTable(found),
    found.threshold > 1 &&
      small(
        `${groups} is withheld unless its noisy count of people reaches ${number(found.threshold)}.`,
        found.groups === null &&
          " That is the least it can be: it rises with the number of groups that a person is in.",
      ),
    disclosure("How this was worked out", bullets(others)),
    allowed &&
      row(
        go,
        found.replayed
          ? button("Estimate a fresh answer", afresh)
          : h("span.small", "A charge cannot be undone."),
      ),
    task.element,
  );
  shown.classList.add("next");
  return shown;
}

const labelOf = ({ charge }) =>
  charge.epsilon ? `Spend ${epsilon(charge.epsilon)}` : "Get the answer for free";

function remainders({ budget_detail: budget, charge }, me, allowed) {
  // Under the tight filter, a charge does not move the reading by exactly its ε. That filter
  // can take over with this very charge, and then leaves more.
  const hedge = charge.epsilon && budget.basic !== budget.spent ? "≈ " : "";
  return purses(budget, me).map(({ label, remaining }) => {
    if (!allowed) return [`${label} has`, number(remaining)];
    const after = Math.max(0, Number((remaining - charge.epsilon).toFixed(12)));
    return [
      `${label} would keep`,
      hedge + number(after),
      `${charge.epsilon && !hedge ? "or more, " : ""}of ${number(remaining)} now`,
    ];
  });
}

function errorTable({ parts, notes }) {
  // A quantile's error is in rows of rank, not in its column's unit, and only its note says so.
  const inRank = ({ name }) =>
    notes.some((each) => each.startsWith(`${name}: `) && each.includes("error in rank"));
  const error = (part) => {
    const size =
      part.error === null
        ? `${number(part.error_per_unit_of_bound, 3)} × the bound`
        : number(part.error, 3);
    return [h("strong", `±${size}`), inRank(part) && " rows in rank"];
  };
  const bound = (part) =>
    part.bound === null ? "learnt when it runs" : `${number(part.bound)}, ${part.bound_source}`;
  const columns = [
    ["Noisy total", (part) => h("code", part.name)],
    ["Bound for each person", bound],
    ["Expected error, 95%", error, ".number"],
  ];
  return table("Expected error", columns, parts);
}
