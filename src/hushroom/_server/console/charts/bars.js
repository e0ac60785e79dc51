// One measure as bars, one for each group, with error bars.

import { svg } from "../lib/dom.js";
import { numberTicks, scale } from "./axes.js";
import { frame, shortened, tickLabel, widthOf } from "./frame.js";

/** A point has `label`, `value`, `text`, `title`, and perhaps an `interval` with open ends. */
export function barChart(name, points) {
  const pitch = points.length > 12 ? 21 : 32;
  const bottom = points.length * pitch + 6;

  function draw(width) {
    const room = Math.min(width * 0.36, Math.max(...points.map((each) => widthOf(each.label))));
    const margin =
      Math.min(width * 0.3, Math.max(...points.map((each) => widthOf(each.text)))) + 14;
    const [left, right] = [room + 12, width - margin];
    const values = points.flatMap((each) => [each.value, ...(each.interval ?? [])]);
    const ticks = numberTicks([0, ...values], Math.floor((right - left) / 60));
    const x = scale(ticks[0][0], ticks.at(-1)[0], left, right);
    const within = (value) => Math.min(right, Math.max(left, x(value)));

    const rule = ([value, label]) => [
      svg(value ? "line.grid" : "line.zero", { x1: x(value), x2: x(value), y1: 4, y2: bottom }),
      tickLabel(label, x(value), bottom + 16, width),
    ];
    const bar = (point, index) => {
      const y = 6 + (index + 0.5) * pitch;
      const [from, to] = [x(0), x(point.value)].sort((a, b) => a - b);
      const cap = (end) => (Number.isFinite(end) ? `M${x(end)} ${y - 5}v10` : "");
      const [low, high] = point.interval ?? [];
      return svg(
        "g",
        svg("title", point.title),
        svg(
          point.unnamed ? "text.null" : "text.label",
          { x: room, y: y + 4, "text-anchor": "end" },
          shortened(point.label, room),
        ),
        Number.isFinite(point.value) &&
          svg("rect.bar", {
            x: from,
            y: y - pitch * 0.32,
            width: Math.max(1, to - from),
            height: pitch * 0.64,
            rx: 2,
          }),
        point.interval &&
          svg("path.whisker", { d: `M${within(low)} ${y}H${within(high)}${cap(low)}${cap(high)}` }),
        svg(
          "text.label",
          { x: width - 1, y: y + 4, "text-anchor": "end" },
          shortened(point.text, margin - 13),
        ),
      );
    };
    return [ticks.map(rule), points.map(bar)];
  }

  return frame({
    title: name,
    description: `Bar chart of ${name}. The table has the same figures.`,
    height: bottom + 22,
    draw,
  });
}
