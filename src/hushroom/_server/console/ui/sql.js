// Shows SQL in colour, and edits it.

import { fill, h, harmless, newId } from "../lib/dom.js";
import { notice } from "./parts.js";

const WORDS = `select from where group by having order limit as and or not in is null between like
  join left right full inner outer cross on using with union all except intersect distinct case
  when then else end over partition filter asc desc rollup cube exists qualify true false`;
const TOKENS = new RegExp(
  `(?<comment>--.*)|(?<value>'[^']*'|\\b\\d+(?:\\.\\d+)?\\b)|"[^"]*"|(?<word>\\b(?:${WORDS.split(/\s+/).join("|")})\\b)`,
  "gi",
);

function coloured(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(end, match.index), kind ? h(`span.sql-${kind}`, match[0]) : match[0]);
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

export const sqlBlock = (text) =>
  h("pre.code", text == null ? "(redacted)" : coloured(text.trim()));

/** The server counts in code points, and a text area in UTF-16 units. */
function stretch(text, [line, column, length]) {
  const lines = text.split("\n");
  const before = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  const units = (count) => [...(lines[line - 1] ?? "")].slice(0, count).join("").length;
  return [before + units(column - 1), before + units(column - 1 + length)];
}

/** Ctrl+Enter submits the form that it is in. */
export function sqlEditor({ value = "", placeholder, onchange = () => {} }) {
  const copy = h("pre", { "aria-hidden": "true" });
  const warning = notice(
    "warn",
    null,
    "This SQL holds invisible control codes. Each is shown as �.",
  );
  const area = h("textarea", {
    id: newId(),
    required: true,
    spellcheck: "false",
    autocapitalize: "off",
    placeholder,
    oninput: edited,
    onkeydown(event) {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      area.form.requestSubmit();
    },
  });

  function paint(place) {
    const text = harmless(area.value, (code) => "�".repeat(code.length));
    const marked = place && h("mark", text.slice(...place) || " ");
    const parts = place
      ? [coloured(text.slice(0, place[0])), marked, coloured(text.slice(place[1]))]
      : coloured(text);
    fill(copy, parts, "\n");
    warning.hidden = text === area.value;
    area.setAttribute("aria-invalid", String(Boolean(place)));
  }

  function edited() {
    paint();
    onchange(area.value);
  }

  area.value = value;
  paint();
  return {
    element: h(
      "div.stack.close",
      h("div.field", h("label", { for: area.id }, "SQL"), h("div.editor", copy, area)),
      warning,
    ),
    text: () => area.value,
    insert(text) {
      area.setRangeText(text, area.selectionStart, area.selectionEnd, "end");
      area.focus();
      edited();
    },
    replace(text) {
      area.select();
      this.insert(text);
    },
    markProblem({ position }) {
      if (!position) return;
      const place = stretch(area.value, position);
      paint(place);
      area.focus();
      area.setSelectionRange(place[0], place[0]);
    },
  };
}
