// Templates as forms.

import { roomAnswerCard } from "../../answers/card.js";
import { place } from "../../app/places.js";
import { fill, h, reveal } from "../../lib/dom.js";
import { field, form, select, submitButton } from "../../ui/forms.js";
import { labelledGauge } from "../../ui/gauge.js";
import {
  button,
  card,
  disclosure,
  empty,
  link,
  notice,
  row,
  small,
  stack,
} from "../../ui/parts.js";
import { sqlBlock, sqlEditor } from "../../ui/sql.js";
import { Task } from "../../ui/work.js";
import { parameterFields } from "./parameters.js";
import { decide, fetchRoom, obstacle } from "./standing.js";

export async function runPage({ room, party, drafts }) {
  const shown = await fetchRoom(room);
  const stop = obstacle(shown, party);
  if (stop) return stop;
  const offered = runnable(shown, party);
  if (!offered.length)
    return empty(
      "There is nothing to run",
      "The agreement has no template, and no proposal is accepted.",
      link("Propose a query", place("proposals")),
    );

  const draft = (drafts[`run ${room}`] ??= {});
  const [quota, inputs, output] = [stack(quotaOf(shown, party)), stack(), stack()];
  const picker = select(
    offered.map((each, index) => [index, each.label]),
    offered.findIndex((each) => each.label === draft.label),
    { onchange: choose },
  );
  const task = new Task(failed);
  const previewButton = task.guards(
    button("Preview group sizes", () => asking.reportValidity() && send("preview")),
  );
  let fields, editor;

  function choose() {
    const { label, sql, parameters, name } = offered[picker.value];
    draft.label = label;
    editor = name ? null : sqlEditor({ value: draft.sql, onchange: (text) => (draft.sql = text) });
    fields = name && parameterFields(parameters, draft.values);
    previewButton.hidden = !name || !shown.previews_left;
    task.clear();
    fill(inputs, name ? [fields.element, disclosure("SQL", sqlBlock(sql))] : editor.element);
  }

  function send(action) {
    const { name } = offered[picker.value];
    const body = name
      ? { template: name, parameters: (draft.values = fields.values()) }
      : { sql: editor.text() };
    const preview = action === "preview";
    fill(output);
    task.run(
      preview ? "Previewing" : "Running",
      (watch) => decide(room, name ? action : "query", body, watch),
      (answer) => {
        reveal(fill(output, roomAnswerCard(answer, room, { preview })));
        recount();
      },
    );
  }

  function failed(error) {
    editor?.markProblem(error);
    if (error.code === "awaits_review") {
      const next = h(
        "p",
        "The other parties must pass it first. You can then open it under ",
        h("a", { href: place("results") }, "Results"),
        ".",
      );
      fill(
        task.element,
        h("div", { role: "alert" }, notice("warn", "The result is held for review", next)),
      );
    }
    recount();
  }

  /** If this fails, the old counts stay, and the next request says what is wrong. */
  const recount = () =>
    fetchRoom(room).then(
      (latest) => fill(quota, quotaOf(latest, party)),
      () => {},
    );

  choose();
  const actions = row(task.guards(submitButton("Run")), previewButton);
  const asking = form(
    () => send("run"),
    h("div.row.fields", field("Template", picker)),
    inputs,
    actions,
    task.element,
  );
  return [h("div.with-aside.level", card(null, asking), card("Quota", quota)), output];
}

/** A proposal that was accepted for one run is for its proposer alone. */
function runnable({ terms, proposals }, party) {
  const once = (each) => Object.values(each.votes).includes("once");
  const accepted = proposals.filter(
    (each) => !each.waiting.length && each.sql && (!once(each) || each.party === party),
  );
  return [
    ...Object.entries(terms.templates).map(([name, each]) => ({ ...each, name, label: name })),
    ...accepted.map((each) => ({
      ...each,
      label: `${each.name} (${once(each) ? "one run" : "proposal"})`,
    })),
    ...(terms.policy.ad_hoc ? [{ label: "Your own SQL" }] : []),
  ];
}

function quotaOf({ terms, parties, previews_left: previews }, party) {
  return [
    labelledGauge("Runs left this month", parties[party].runs_left, terms.policy.runs_per_month),
    labelledGauge("The room’s previews left", previews, terms.policy.max_previews),
    small("Repeating a run gives the stored result, and does not count."),
  ];
}
