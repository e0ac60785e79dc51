// Assesses how easily the people of a raw table can be singled out.

import { api } from "../../lib/api.js";
import { fill, h, reveal } from "../../lib/dom.js";
import { field, form, group, input, select, submitButton, tick, ticked } from "../../ui/forms.js";
import { card, empty, row, stack } from "../../ui/parts.js";
import { Task } from "../../ui/work.js";
import { assessment } from "./assessment.js";

export async function riskPage({ dataset }) {
  const tables = (await api("GET /v1/schema", { query: { dataset } })).tables.filter(
    (each) => !each.public,
  );
  if (!tables.length)
    return empty("There is no private table", "Only tables about people have a risk to assess.");
  const picker = select(
    tables.map((each) => each.name),
    null,
    { onchange: offerColumns },
  );
  const population = input({ type: "number", min: 1, step: 1, placeholder: "Not a sample" });
  const [known, sensitive, output, task] = [h("div"), h("div"), stack(), new Task()];

  function offerColumns() {
    const table = tables[picker.selectedIndex];
    const columns = table.columns.filter((each) => each.name !== table.person);
    fill(
      known,
      columns.map(({ name, quasi_identifier: checked }) => tick(name, { value: name, checked })),
    );
    fill(
      sensitive,
      columns.map(({ name }) => tick(name, { value: name })),
    );
  }

  function assess() {
    const qi = ticked(known);
    const body = {
      dataset,
      table: picker.value,
      qi: qi.length ? qi : null,
      sensitive: ticked(sensitive),
      population: population.valueAsNumber || null,
    };
    fill(output);
    task.run(
      "Assessing",
      (watch) => api("POST /v1/risk", { body, watch }),
      (found) => reveal(fill(output, assessment(found))),
    );
  }

  offerColumns();
  const asking = form(
    assess,
    h("div.row.fields", field("Table", picker), field("People in the population", population)),
    h(
      "div.columns",
      group("What an adversary knows", known),
      group("What they must not learn", sensitive),
    ),
    row(
      task.guards(submitButton("Assess risk")),
      h("span.small", "It is free, and is logged without its figures."),
    ),
    task.element,
  );
  return [card(null, asking), output];
}
