// Labelled controls.

import { h, newId } from "../lib/dom.js";

export const input = (attributes = {}) =>
  h("input", { autocomplete: "off", spellcheck: "false", ...attributes });

export function field(label, control, hint) {
  control.id ||= newId();
  const remark = hint && h("p.small", { id: newId() }, hint);
  if (remark) control.setAttribute("aria-describedby", remark.id);
  return h("div.field", h("label", { for: control.id }, label), control, remark);
}

/** Each option is a value, or [value, label]. */
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  return h(
    "select",
    attributes,
    pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export function tick(label, attributes = {}) {
  return h("label.tick", h("input", { type: "checkbox", ...attributes }), h("span", label));
}

export const ticked = (within) =>
  [...within.querySelectorAll("input:checked")].map((each) => each.value);
export const group = (legend, ...children) => h("fieldset", h("legend", legend), children);

/** Radio buttons, each as [value, label, remark]. */
export function choices(legend, options, chosen, onchange) {
  const name = newId();
  const one = ([value, label, remark]) =>
    h(
      "label.choice",
      h("input", {
        type: "radio",
        name,
        value,
        checked: value === chosen,
        onchange: () => onchange(value),
      }),
      h("span", label, remark && h("span.small", remark)),
    );
  return group(legend, h("div.choices", options.map(one)));
}

/** Hides a part of a form, and takes its controls out of the form's checks. */
export function showIf(fieldset, shown) {
  fieldset.hidden = fieldset.disabled = !shown;
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event);
  };
  return h("form.stack", { onsubmit }, children);
}

export const submitButton = (label, style = ".primary") =>
  h(`button.button${style}`, { type: "submit" }, label);
