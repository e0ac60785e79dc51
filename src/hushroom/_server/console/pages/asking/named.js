// The queries of the adopted plan, which run by name.

import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { counted, epsilon } from "../../lib/format.js";
import { confirm } from "../../ui/dialog.js";
import { tick, ticked } from "../../ui/forms.js";
import { button, card, empty, row, small } from "../../ui/parts.js";
import { sqlBlock } from "../../ui/sql.js";

export function namedQueries(schema, { me }, present) {
  if (!schema.queries.length) {
    return (
      schema.only_queries &&
      card(
        null,
        empty(
          "No named query can be run",
          "Your grant allows only named queries, and none of them is in this period’s plan.",
        ),
      )
    );
  }
  const fromPlan = schema.only_queries || me.role === "steward";

  function one({ name, sql, runs, epsilon: each }) {
    const cost = () =>
      fromPlan
        ? `uses a reserved run of ${epsilon(each)}, of which the plan has ${runs}`
        : `is charged ${epsilon(each)}, like any other query`;
    const left = h("span.small");
    const count = (latest) =>
      fill(left, fromPlan ? `${counted((runs = latest), "run")} reserved` : epsilon(each));
    const ran = (answer) => {
      count(
        answer.budget_detail.planned_runs[name] ??
          Math.max(0, runs - (answer.charge.epsilon ? 1 : 0)),
      );
      present(answer);
    };
    const run = button("Run", () => ask(schema.dataset, name, cost(), ran), ".slim", {
      "aria-label": `Run ${name}`,
    });
    return h(
      "div.stack.close",
      h("div.row.apart", h("h3", name), row(count(runs), run)),
      sqlBlock(sql),
    );
  }

  return card(
    "Named queries",
    small(
      schema.only_queries ? "Your grant allows only these. " : "",
      fromPlan
        ? "Their cost is already reserved in the steward’s plan."
        : "They come from the steward’s plan, and are charged like any other query.",
    ),
    h("div.stack.divided", schema.queries.map(one)),
  );
}

function ask(dataset, name, cost, done) {
  const fresh = tick("Compute a fresh answer, even if one is stored");
  confirm({
    title: `Run ${name}?`,
    body: [h("p", `A stored answer is free. Otherwise this ${cost}.`), fresh],
    label: "Run",
    act: (watch) =>
      api("POST /v1/run", { body: { dataset, name, fresh: ticked(fresh).length > 0 }, watch }),
    done,
  });
}
