// The choice of a preset, or of an ε.

import { h } from "../../lib/dom.js";
import { capital, epsilon, number } from "../../lib/format.js";
import { choices, field, input, showIf } from "../../ui/forms.js";

const OWN = "";

/** The choice is kept in `draft`. */
export function accuracyPicker(schema, draft, onchange) {
  const cap = schema.max_query_epsilon;
  const presets = Object.entries(schema.presets)
    .filter(([, value]) => value <= cap)
    .sort((a, b) => a[1] - b[1]);
  const names = presets.map(([name]) => name);
  if (![...names, OWN].includes(draft.preset))
    draft.preset = names.includes("balanced") ? "balanced" : (names[0] ?? OWN);

  const amount = input({
    type: "number",
    min: 0,
    max: cap,
    step: "any",
    required: true,
    value: draft.epsilon,
  });
  amount.addEventListener("input", () => {
    draft.epsilon = amount.value;
    onchange();
  });
  const own = h("fieldset", h("div.row.fields", field("ε for this query", amount)));
  showIf(own, draft.preset === OWN);

  const options = presets.map(([name, value]) => [
    name,
    capital(name.replaceAll("-", " ")),
    epsilon(value),
  ]);
  const picker = choices(
    "Accuracy",
    [...options, [OWN, "Choose ε", `up to ${number(cap)}`]],
    draft.preset,
    (chosen) => {
      draft.preset = chosen;
      showIf(own, chosen === OWN);
      onchange();
    },
  );
  return {
    element: [picker, own],
    wish: () =>
      draft.preset === OWN ? { epsilon: amount.valueAsNumber } : { preset: draft.preset },
  };
}
