// A template's parameters. Each has a type, or a list of choices.

import { h } from "../../lib/dom.js";
import { field, input, select } from "../../ui/forms.js";

// Numbers are sent as they were typed, since a double would round a long one.
const INPUTS = {
  date: { type: "date", max: "9999-12-31" },
  integer: {
    pattern: "[+\\-]?[0-9]{1,18}",
    title: "A whole number",
    placeholder: "A whole number",
  },
  number: {
    pattern: "[+\\-]?[0-9]{1,18}(\\.[0-9]{1,18})?",
    title: "A number such as 12.5",
    placeholder: "Such as 12.5",
  },
  text: { maxlength: 1000, required: false },
};

export const TYPES = Object.keys(INPUTS);

export function signature(parameters) {
  const each = Object.entries(parameters).map(
    ([name, kind]) => `${name} (${Array.isArray(kind) ? kind.join(" | ") : kind})`,
  );
  return each.length ? `Takes ${each.join(", ")}.` : "Takes no parameter.";
}

/** `earlier` has values to start from, by name. */
export function parameterFields(parameters, earlier = {}) {
  const control = (name, kind) => {
    const value = Object.hasOwn(earlier, name) ? earlier[name] : null;
    return Array.isArray(kind)
      ? select(kind, value)
      : input({ required: true, value, ...INPUTS[kind] });
  };
  const controls = Object.entries(parameters).map(([name, kind]) => [name, control(name, kind)]);
  return {
    element: h(
      "div.row.fields",
      controls.map(([name, each]) => field(name, each)),
    ),
    values: () => Object.fromEntries(controls.map(([name, each]) => [name, each.value])),
  };
}
