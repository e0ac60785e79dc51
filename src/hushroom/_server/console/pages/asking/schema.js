// The tables and columns that the user is granted.

import { h } from "../../lib/dom.js";
import { badge, card, notice, small } from "../../ui/parts.js";

const MOST_OPEN = 4;
const MOST_VALUES = 8;
const RESERVED =
  /^(all|and|as|by|case|default|desc|end|from|group|in|is|join|limit|not|on|or|order|select|table|to|union|when|where|with)$/i;

const quoted = (name) =>
  /^[a-z_]\w*$/i.test(name) && !RESERVED.test(name) ? name : `"${name.replaceAll('"', '""')}"`;

export function exampleFor({ tables }) {
  const table = tables.find((each) => !each.public) ?? tables[0];
  const key = table?.columns.find((each) => each.values);
  if (!key) return `SELECT COUNT(*) AS n\nFROM ${quoted(table?.name ?? "people")}`;
  return `SELECT ${quoted(key.name)}, COUNT(*) AS n\nFROM ${quoted(table.name)}\nGROUP BY ${quoted(key.name)}`;
}

/** Choosing a column calls `insert` with its name. */
export function schemaCard({ tables, unit }, insert) {
  const one = (table) =>
    h(
      "details",
      { open: tables.length <= MOST_OPEN },
      h(
        "summary",
        h("strong", table.name),
        table.public ? badge("neutral", "Public") : badge("info", "Private"),
      ),
      table.rows &&
        notice(
          "neutral",
          null,
          h("p", "Your grant has only the rows where ", h("code", table.rows)),
        ),
      h(
        "ul",
        table.columns.map((column) => line(table, column, unit, insert)),
      ),
    );
  return card(
    "Schema",
    tables.length ? h("div.schema.stack", tables.map(one)) : small("No table can be queried yet."),
  );
}

function line(table, { name, type, values, range }, unit, insert) {
  const pick = h(
    "button.plain",
    { type: "button", "aria-label": `Insert ${name}`, onclick: () => insert(quoted(name)) },
    h("code", name),
  );
  const more = values?.length > MOST_VALUES ? ` and ${values.length - MOST_VALUES} more` : "";
  const known = values ? values.slice(0, MOST_VALUES).join(", ") + more : range?.join(" to ");
  return h(
    "li",
    h("div.row.apart", pick, h("span.small", name === table.person ? `the ${unit}` : type)),
    known && small(known),
  );
}
