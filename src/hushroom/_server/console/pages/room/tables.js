// The tables of a room, and uploading a party's own.

import { api, Problem, roomPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { day, number, setting } from "../../lib/format.js";
import { confirm } from "../../ui/dialog.js";
import { field, input } from "../../ui/forms.js";
import { badge, button, card, row, small } from "../../ui/parts.js";

export function tablesCard(shown, context) {
  const tables = Object.entries(shown.terms.parties).flatMap(([party, own]) =>
    Object.entries(own.tables).map(([name, table]) => ({ ...table, name, party })),
  );
  return card(
    "Tables",
    h(
      "div.stack.divided",
      tables.map((table) => section(table, shown, context)),
    ),
  );
}

function section({ name, party, match, dataset, columns }, { awaited, uploads }, context) {
  const missing = awaited.includes(name);
  const held = !missing && uploads[name];
  const how = match
    ? `matched on ${match.kind}${match.hashed ? ` (${match.hashed})` : ""}, in the column ${match.column}`
    : "public, so any party can list its rows";
  const send = () => upload(name, context);
  const action =
    party === context.party &&
    button(missing ? "Upload" : "Replace", send, missing ? ".slim.primary" : ".slim", {
      "aria-label": `${missing ? "Upload" : "Replace"} ${name}`,
    });
  return h(
    "div.stack.close",
    h(
      "div.row.apart",
      row(h("h3", name), badge("neutral", party), missing && badge("warn", "Not uploaded")),
      action,
    ),
    small(
      `It is ${how}.`,
      dataset && ` It comes from the dataset ${dataset}.`,
      held && ` Taken in on ${day(held.time)}, and kept until ${day(held.expires)}.`,
    ),
    row(
      Object.entries(columns ?? {})
        .filter(([column]) => column !== "person")
        .map(chip),
    ),
  );
}

function chip([name, { type, use, key }]) {
  const uses = use && (use.length ? `only to ${setting(use)}` : "never taken in");
  return h(
    "span.chip",
    h("code", name),
    " ",
    h("span.small", [type, key && "key", uses].filter(Boolean).join(", ")),
  );
}

function upload(table, { room, me, refresh }) {
  const picker = input({ type: "file", required: true });
  const limit = `${number(me.limits.upload / 1e6)} MB`;
  function send(watch) {
    const [file] = picker.files;
    // The server would hang up in the middle, and the browser would then hide its reason.
    if (file.size > me.limits.upload)
      throw new Problem(
        "too_large",
        `the file is larger than the limit of ${limit}`,
        "try Parquet or gzip.",
      );
    return api(`POST ${roomPath(room, "upload")}`, {
      query: { table, filename: file.name },
      file,
      watch,
    });
  }
  confirm({
    title: `Upload ${table}`,
    body: [
      h(
        "p",
        "Identifiers are replaced as the file is taken in, and the file is then deleted. If its columns are new, every party approves again.",
      ),
      field("File", picker, `CSV, Excel, JSON Lines or Parquet, up to ${limit}.`),
    ],
    label: "Upload",
    act: send,
    done: () => refresh(`The table ${table} is uploaded.`),
  });
}
