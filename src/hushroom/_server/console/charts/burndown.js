// A budget over the days of its period.

import { svg } from "../lib/dom.js";
import { day, number } from "../lib/format.js";
import { timeOf, timeTicks } from "./axes.js";
import { frame, pathThrough, plane } from "./frame.js";

const HEIGHT = 210;
const WEEK = 7 * 86_400_000;

/** `days` has each [date, ε spent]. With a `cap` it shows what is left, and else what is spent. */
export function burnDown({ name, period, days, cap }) {
  const level = (spent) => (cap == null ? spent : Math.max(0, cap - spent));
  const low = timeOf(period.start);
  const known = [[low, level(0)], ...days.map(([date, spent]) => [timeOf(date), level(spent)])];
  const [today, now] = known.at(-1);
  const high = period.end ? timeOf(period.end) : Math.max(today, low + WEEK);
  const steps = known.flatMap(([at, value], index) =>
    index
      ? [
          [at, known[index - 1][1]],
          [at, value],
        ]
      : [[at, value]],
  );
  const description = `${name}: ε = ${number(now)} ${cap == null ? "charged" : "left"} on ${day(today)}`;

  function draw(width) {
    const across = { low, high, ticks: (count) => timeTicks(low, high, count) };
    const { x, y, grid } = plane(width, HEIGHT, across, [0, ...known.map(([, value]) => value)]);
    const through = (points) => pathThrough(points.map(([at, value]) => [x(at), y(value)]));
    return svg(
      "g.series-0",
      grid,
      svg("path.band", { d: `${through([...steps, [today, 0], [low, 0]])}Z` }),
      cap != null &&
        period.end &&
        svg("path.guide", {
          d: through([
            [low, cap],
            [high, 0],
          ]),
        }),
      svg("path.line", { d: through(steps) }),
      svg("circle.dot", { cx: x(today), cy: y(now), r: 4 }, svg("title", description)),
    );
  }

  return frame({ description, height: HEIGHT, draw });
}
