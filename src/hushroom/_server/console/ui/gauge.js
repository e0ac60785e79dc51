// How much of something is left, and how a risk stands to its limit.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";

const share = (value, most) => `${most > 0 ? 100 * Math.min(1, Math.max(0, value / most)) : 0}%`;

function meter(label, value, most, text, tone, ...parts) {
  const reading = {
    "aria-valuemin": 0,
    "aria-valuemax": most,
    "aria-valuenow": Math.min(value, most),
    "aria-valuetext": text,
  };
  return h(
    `div.gauge.${tone}`,
    { role: "meter", "aria-label": label, ...reading },
    h("span", { style: { width: share(value, most) } }),
    parts,
  );
}

/** It empties as it is used. What is `reserved` is hatched. */
export function gauge(label, left, most, reserved = 0) {
  const tone = left > 0.2 * most ? "info" : "warn";
  const hatched = reserved > 0 && h("span.reserved", { style: { width: share(reserved, most) } });
  return meter(label, left, most, `${number(left)} of ${number(most)} left`, tone, hatched);
}

/** A gauge under its label and its reading. */
export function labelledGauge(label, left, most, reserved) {
  const reading = h("span", h("strong", number(left)), h("span.quiet", ` of ${number(most)}`));
  return h(
    "div.stack.close",
    h("div.row.apart", label, reading),
    gauge(label, left, most, reserved),
  );
}

/** A risk beside its limit. The scale ends at twice the limit. */
export function riskMeter(label, risk, limit, passes) {
  const most = Math.min(1, 2 * limit);
  const text = `${number(risk, 3)}, against a limit of ${number(limit)}`;
  const style = { left: share(limit, most) };
  const scale = [
    h("span", "0"),
    limit < most && h("span.gauge-limit", { style }, `Limit ${number(limit)}`),
    h("span", most < 1 ? `${number(most)} or more` : "1"),
  ];
  return h(
    "div.stack.close",
    meter(label, risk, most, text, passes ? "good" : "bad", h("i", { style })),
    h("div.gauge-scale.small", { "aria-hidden": "true" }, scale),
  );
}
