// What all charts share: a drawing that follows its width, and text that fits.

import { fill, h, harmless, svg } from "../lib/dom.js";
import { numberTicks, scale } from "./axes.js";

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `12px ${getComputedStyle(document.documentElement).getPropertyValue("--sans")}`;

export const widthOf = (text) => ruler.measureText(harmless(text)).width;

export function shortened(text, width) {
  if (widthOf(text) <= width) return text;
  const letters = [...harmless(text)].slice(0, 100);
  while (letters.length > 1 && widthOf(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** It is drawn anew for each width, so that text stays the same size on any screen. */
export function frame({ title, description, height, draw }) {
  const drawing = svg("svg", { role: "img", "aria-label": description, height });
  const figure = h("figure.chart", title && h("figcaption", title), drawing);
  let drawn = 0;
  new ResizeObserver(() => {
    const width = figure.clientWidth;
    if (width && width !== drawn) fill(drawing, draw((drawn = width)));
  }).observe(figure);
  return figure;
}

/** A label under the axis, moved inward if it would be cut off. */
export function tickLabel(text, x, y, width) {
  const half = widthOf(text) / 2 + 1;
  return svg(
    "text",
    { x: Math.min(Math.max(x, half), width - half), y, "text-anchor": "middle" },
    text,
  );
}

/** The grid of a chart whose values go upward. `across` has its `low`, `high` and `ticks(count)`. */
export function plane(width, height, across, values) {
  const ticks = numberTicks(values, 4);
  const left = Math.max(...ticks.map(([, label]) => widthOf(label))) + 10;
  const x = scale(across.low, across.high, left + 10, width - 12);
  const y = scale(ticks[0][0], ticks.at(-1)[0], height - 26, 12);
  const level = ([value, label]) => [
    svg(value ? "line.grid" : "line.zero", { x1: left, x2: width, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, label),
  ];
  const labels = across
    .ticks(Math.floor((width - left) / 95))
    .map(([value, label]) => tickLabel(label, x(value), height - 6, width));
  return { x, y, grid: [ticks.map(level), labels], floor: ticks[0][0], ceiling: ticks.at(-1)[0] };
}

export const pathThrough = (points) =>
  `M${points.map((each) => each.map((n) => n.toFixed(1)).join(" ")).join("L")}`;
