// Write SQL, see its cost, and only then spend.

import { answerCard } from "../../answers/card.js";
import { api } from "../../lib/api.js";
import { announce, fill, h, reveal } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { form, submitButton } from "../../ui/forms.js";
import { button, card, empty, row, stack } from "../../ui/parts.js";
import { sqlEditor } from "../../ui/sql.js";
import { Task } from "../../ui/work.js";
import { accuracyPicker } from "./accuracy.js";
import { balanceCard } from "./balance.js";
import { estimateCard } from "./estimate.js";
import { namedQueries } from "./named.js";
import { exampleFor, schemaCard } from "./schema.js";

export async function queryPage(context) {
  const query = { dataset: context.dataset };
  const [schema, budget] = await Promise.all([
    api("GET /v1/schema", { query }),
    api("GET /v1/budget", { query }),
  ]);
  const balance = balanceCard(budget, context.me);
  const output = stack();

  function present(answer) {
    if (answer.budget_detail.dataset === schema.dataset) balance.update(answer.budget_detail);
    show(answerCard(answer));
  }

  /** If this fails, the old figures stay, and the next request says what is wrong. */
  const recount = () => api("GET /v1/budget", { query }).then(balance.update, () => {});

  function show(content) {
    fill(output, content);
    reveal(output);
  }

  const named = namedQueries(schema, context, present);
  if (schema.only_queries) return [h("div.with-aside", named, balance.element), output];
  const draft = (context.drafts[`query ${schema.dataset}`] ??= { sql: "" });
  const { element, editor } = composer(schema, draft, context.me, { show, present, recount });
  fill(output, !draft.sql && introduction(schema, editor));
  return h(
    "div.with-aside",
    stack(element, output, named),
    stack(balance.element, schemaCard(schema, editor.insert)),
  );
}

function introduction(schema, editor) {
  const text = `Ask for counts, sums, averages or quantiles. Each figure comes with noise and an error bar${schema.min_cohort > 1 ? `, and a group needs about ${number(schema.min_cohort)} people to be shown` : ""}.`;
  const example = button("Use the example", () => editor.replace(exampleFor(schema)), ".slim");
  return empty("The answer will appear here", text, schema.tables.length > 0 && example);
}

function composer(schema, draft, me, { show, present, recount }) {
  const example = exampleFor(schema);
  const editor = sqlEditor({ value: draft.sql, placeholder: example, onchange: edited });
  const accuracy = accuracyPicker(schema, draft, edited);
  const task = new Task((error) => editor.markProblem(error));
  const question = () => ({ sql: editor.text(), ...accuracy.wish() });
  let offer = null;
  let spending = null;
  let edits = 0;

  /** An estimate is for one text and one ε, and so is the button that spends. */
  function edited() {
    edits += 1;
    draft.sql = editor.text();
    task.clear();
    if (offer?.isConnected) {
      // Work that is being paid for stays in view.
      offer.replaceWith(spending.busy ? spending.element : "");
      announce("The query has changed, so the estimate is void.");
    }
  }

  function estimate(fresh = false) {
    if (spending?.busy) return;
    const [body, seen] = [{ ...question(), fresh }, edits];
    offer?.remove();
    const explained = (found) => {
      if (edits !== seen) return;
      const spend = (watch) => api("POST /v1/query", { body, watch });
      spending = new Task(failed);
      show(
        (offer = estimateCard(found, me, {
          task: spending,
          spend,
          done: present,
          afresh: () => estimate(true),
        })),
      );
    };
    task.run("Estimating", (watch) => api("POST /v1/explain", { body, watch }), explained);
  }

  /** Work that fails may have been charged, so neither the estimate nor the balance still holds. */
  function failed() {
    show((offer = card("No answer was received", spending.element)));
    recount();
  }

  function practise() {
    if (spending?.busy || !asking.reportValidity()) return;
    const body = { ...question(), practice: true };
    task.run(
      "Running on made-up people",
      (watch) => api("POST /v1/query", { body, watch }),
      (answer) => show(answerCard(answer)),
    );
  }

  const actions = row(
    task.guards(submitButton("Estimate cost")),
    task.guards(button("Practise on fake data", practise)),
    h("span.small", "Both are free. ", h("kbd", "Ctrl+Enter"), " estimates."),
  );
  const asking = form(() => estimate(), editor.element, accuracy.element, actions, task.element);
  return { element: card(null, asking), editor };
}
