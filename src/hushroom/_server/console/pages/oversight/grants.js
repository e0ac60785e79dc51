// The controls for a grant. Each editor's `wanted` gives the body of the request.

import { api, Problem } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { choices, field, group, select, showIf, tick, ticked } from "../../ui/forms.js";
import { small, stack } from "../../ui/parts.js";
import { loading } from "../../ui/work.js";

const MODES = [
  ["whole", "Everything", "Every table"],
  ["parts", "Narrowed", "Some of it"],
  ["named", "Named queries", "No SQL"],
];

/** An analyst's grant for one of `datasets`. `held` has their present grants, by dataset. */
export function grantEditor(datasets, held = {}) {
  const picker = select(datasets, null, { onchange: load });
  const body = stack();
  let editor;

  function load() {
    const dataset = picker.value;
    const own = (editor = {});
    const make = async () =>
      Object.assign(
        own,
        narrowing(await api("GET /v1/schema", { query: { dataset } }), held[dataset]),
      ).element;
    fill(body, loading(make));
  }

  function wanted() {
    if (!editor.wanted) throw new Problem("incomplete", "the dataset’s tables have not loaded yet");
    return { datasets: [picker.value], ...editor.wanted() };
  }

  load();
  return { element: [field("Dataset", picker), body], wanted };
}

function narrowing(schema, grant) {
  const tables = schema.tables.map((table) => tableEditor(table, grant?.tables?.[table.name]));
  const parts = h(
    "fieldset.stack.close",
    tables.map((each) => each.element),
  );
  const queries = schema.queries.map(({ name }) =>
    tick(name, { value: name, checked: grant?.queries?.includes(name) }),
  );
  const named = group(
    "Queries",
    queries.length ? queries : small("No plan is adopted, so there is no named query."),
  );
  let mode = grant?.queries ? "named" : grant?.tables ? "parts" : "whole";

  function choose(chosen) {
    mode = chosen;
    showIf(parts, mode === "parts");
    showIf(named, mode === "named");
  }

  function wanted() {
    if (mode === "whole") return {};
    const slices =
      mode === "parts" ? tables.map((each) => each.wanted()) : [{ queries: ticked(named) }];
    const body = Object.fromEntries(
      ["tables", "columns", "rows", "queries"].map((key) => [
        key,
        slices.flatMap((each) => each[key] ?? []),
      ]),
    );
    // To the server, a grant that names nothing is one that is not narrowed: the whole dataset.
    if (!Object.values(body).flat().length)
      throw new Problem("incomplete", "the grant is narrowed to nothing", "choose at least one.");
    return body;
  }

  choose(mode);
  return { element: [choices("Access", MODES, mode, choose), parts, named], wanted };
}

function tableEditor({ name, columns }, slice) {
  const allowed = (column) => !slice?.columns || slice.columns.includes(column);
  const boxes = group(
    "Columns",
    columns.map((each) => tick(each.name, { value: each.name, checked: allowed(each.name) })),
  );
  const condition = h("textarea.condition", {
    rows: 2,
    spellcheck: "false",
    placeholder: "brand = 'Acme'",
  });
  condition.value = slice?.rows ?? "";
  const detail = h(
    "fieldset.stack.close",
    boxes,
    field(`Only the rows of ${name} where`, condition),
  );
  const chosen = tick(h("strong", name), {
    checked: Boolean(slice),
    onchange: ({ target }) => showIf(detail, target.checked),
  });
  showIf(detail, Boolean(slice));

  function wanted() {
    if (detail.hidden) return {};
    const kept = ticked(boxes);
    if (!kept.length)
      throw new Problem(
        "incomplete",
        `no column of ${name} is chosen`,
        "choose one, or leave the table out.",
      );
    const rows = condition.value.trim() ? [`${name}: ${condition.value}`] : [];
    return kept.length === columns.length
      ? { tables: [name], rows }
      : { columns: kept.map((each) => `${name}.${each}`), rows };
  }

  return { element: h("div.inset.stack.close", chosen, detail), wanted };
}

/** Only an analyst's grant can be narrowed. */
export function wholeGrants(offered) {
  const boxes = (legend, names) =>
    names.length > 0 &&
    group(
      legend,
      names.map((value) => tick(value, { value })),
    );
  const [datasets, rooms] = [boxes("Datasets", offered.datasets), boxes("Rooms", offered.rooms)];
  const surveys = boxes("Surveys", offered.surveys);
  return {
    element: [datasets, rooms, surveys],
    wanted: () => ({
      datasets: datasets ? ticked(datasets) : [],
      rooms: rooms ? ticked(rooms) : [],
      surveys: surveys ? ticked(surveys) : [],
    }),
  };
}
