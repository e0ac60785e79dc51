// The pieces that pages are made of. A tone is good, warn, bad, info, made-up or neutral.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";

export const stack = (...children) => h("div.stack", children);
export const row = (...children) => h("div.row", children);
export const small = (...children) => h("p.small", children);
export const badge = (tone, text) => h(`span.badge.${tone}`, text);
export const passBadge = (passes) =>
  passes ? badge("good", "Passes") : badge("bad", "Does not pass");

/** `style` is any of ".primary", ".danger" and ".slim". */
export function button(label, onclick, style = "", attributes = {}) {
  return h(`button.button${style}`, { type: "button", onclick, ...attributes }, label);
}

export function link(label, href, style = "", attributes = {}) {
  return h(`a.button${style}`, { href, ...attributes }, label);
}

/** `heading` is a title, or a title and what stands at its right. */
export function card(heading, ...children) {
  const [title, ...beside] = [heading].flat();
  const header = title && h("header.row.apart", h("h2", title), row(beside));
  return h("section.card.stack", header, children);
}

export function notice(tone, title, ...children) {
  const parts = children.map((each) => (each && typeof each === "string" ? h("p", each) : each));
  return h(`div.notice.stack.${tone}`, title && h("strong", title), parts);
}

export function empty(title, text, ...actions) {
  return h("div.empty.stack.close", h("strong", title), h("p", text), row(actions));
}

export function problem(error, retry) {
  if (!error.code) reportError(error);
  const tone = ["cancelled", "rate_limited", "awaits_review"].includes(error.code) ? "warn" : "bad";
  const hint = error.code ? error.hint : "This is a fault in the console. Reload the page.";
  const shown = notice(
    tone,
    sentence(error.message),
    hint && sentence(hint),
    retry && row(button("Try again", retry, ".slim")),
  );
  shown.setAttribute("role", "alert");
  return shown;
}

/** Large figures, each as [label, value, remark]. */
export function figures(...items) {
  const one = ([label, value, remark]) =>
    h("div", h("dt", label), h("dd.value", value), remark && h("dd.small", remark));
  return h("dl.figures", items.filter(Boolean).map(one));
}

/** Pairs of [label, value]. */
export function facts(items) {
  return h(
    "dl.facts",
    items.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

export const disclosure = (summary, ...children) => h("details", h("summary", summary), children);
export const bullets = (texts) =>
  texts.length > 0 &&
  h(
    "ul.notes",
    texts.map((each) => h("li", each)),
  );

const WARNING = /^(Warning|Alert): /;

/** The server's notes, as the warnings among them and the rest. */
export function sortNotes(notes) {
  const warnings = notes.filter((each) => WARNING.test(each));
  return {
    warnings: warnings.map((each) => notice("warn", null, each)),
    others: notes.filter((each) => !WARNING.test(each)),
  };
}
