// An answer from a dataset or from a room: its chart, table, notes and downloads.

import { apiFile, roomPath, sourceOf } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, epsilon, moment, number } from "../lib/format.js";
import { downloads } from "../ui/downloads.js";
import { badge, bullets, card, disclosure, empty, notice, small, sortNotes } from "../ui/parts.js";
import { Task } from "../ui/work.js";
import { Grid } from "./grid.js";
import { plot } from "./plot.js";
import { rowsTable } from "./rows.js";

const MOST_OPEN_NOTES = 4;
const ON_WITHHOLDING = /\bwithheld\b/i;
const ALL_WITHHELD = /all are withheld|answer is withheld|^([\d,]+) of \1 groups? withheld/;

/** `entry` is where the answer is stored. One that is read again has the entry of that reading. */
export function answerCard(answer, entry = answer.entry) {
  if (answer.practice) {
    const warning = notice(
      "made-up",
      "These figures are fake",
      "They come from made-up people, and show only whether the SQL does what you mean. Nothing was charged.",
    );
    const shown = card(["Practice run", badge("made-up", "Fake data")], warning, content(answer));
    shown.classList.add("fake");
    return shown;
  }
  if (answer.synthetic) {
    const warning = notice(
      "made-up",
      "These rows are synthetic",
      "They are drawn from a private model, and each opening or download draws new ones for free.",
    );
    return card(
      ["Synthetic table"],
      warning,
      content(answer, false),
      footer(answer, entry, `/v1/answers/${entry}`),
    );
  }
  const cost = answer.charge.epsilon
    ? badge("info", `Charged ${epsilon(answer.charge.epsilon)}`)
    : badge("good", answer.replayed ? "Stored answer, free" : "Free");
  return card(
    ["Answer", cost],
    content(answer),
    footer(answer, entry, `/v1/answers/${entry}`, { intervals: true }),
  );
}

export function roomAnswerCard(answer, room, { entry = answer.entry, preview = false } = {}) {
  const kind = preview ? badge("warn", "Noisy counts") : badge("info", "Exact figures");
  const risk = badge("neutral", `Room risk at most ${number(answer.risk)}`);
  return card(
    [preview ? "Preview" : "Result", kind, risk],
    content(answer, !preview),
    footer(answer, entry, roomPath(room, `answers/${entry}`)),
  );
}

function content(answer, charted = true) {
  const { warnings, others } = sortNotes(answer.notes);
  const grid = new Grid(answer);
  const reasons = others.filter((each) => ON_WITHHOLDING.test(each));
  const rest = others.filter((each) => !ON_WITHHOLDING.test(each));
  const notes =
    rest.length > MOST_OPEN_NOTES
      ? disclosure(counted(rest.length, "note"), bullets(rest))
      : bullets(rest);
  const why = reasons.length > 0 && notice("neutral", null, ...reasons);
  return [
    warnings,
    grid.rows.length ? [charted && plot(grid), rowsTable(grid)] : nothing(answer, reasons),
    why,
    notes,
  ];
}

function nothing(answer, reasons) {
  if (!reasons.length)
    return empty("The answer has no rows", "No group meets the query’s conditions.");
  const charge =
    answer.charge?.epsilon && !answer.practice
      ? " The charge stands, since finding this out read the data."
      : "";
  const advice = `Try wider groups, fewer conditions or a longer period.${charge}`;
  if (reasons.some((each) => ALL_WITHHELD.test(each)))
    return empty("Every group was withheld", `Showing them could single people out. ${advice}`);
  // Whether a small group exists can itself be private, and then the notes do not say.
  return empty(
    "No group can be shown",
    `Every group was withheld, or none meets the query’s conditions. ${advice}`,
  );
}

function footer(answer, entry, path, query = {}) {
  const task = new Task();
  const file = (format) => (watch) =>
    apiFile(`GET ${path}`, { query: { ...query, format }, watch });
  const sources = {
    csv: file("csv"),
    xlsx: file("xlsx"),
    json: () => sourceOf(answer),
    parquet: file("parquet"),
  };
  const record = small(
    `${counted(answer.rows.length, "row")} · computed ${moment(answer.computed_at)} · log entry ${entry}`,
  );
  return [h("footer.row.apart", record, downloads(task, `answer-${entry}`, sources)), task.element];
}
