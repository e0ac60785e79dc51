// One measure as lines over dates or ordered numbers, with error bars.

import { svg } from "../lib/dom.js";
import { extent, numberTicks, timeTicks } from "./axes.js";
import { frame, pathThrough, plane } from "./frame.js";

const HEIGHT = 250;
// With more points than this, error bars would touch, and a band stands for them.
const MOST_WHISKERS = 60;

/** Each series is a list of points in order, with `at`, `value`, `title` and perhaps `interval`. */
export function lineChart(name, series, temporal) {
  const points = series.flat();
  const places = [...new Set(points.map((each) => each.at))].sort((a, b) => a - b);
  const [low, high] = extent(places);
  const options = { whole: places.every(Number.isInteger), plain: high < 1e4 };
  const ticks = (count) =>
    temporal
      ? timeTicks(low, high, count)
      : numberTicks(places, count, options).filter(([at]) => at >= low && at <= high);

  function draw(width) {
    const values = points.flatMap((each) => [each.value, ...(each.interval ?? [])]);
    const { x, y, grid, floor, ceiling } = plane(width, HEIGHT, { low, high, ticks }, values);
    const ends = (point) =>
      (point.interval ?? [point.value, point.value]).map((end) =>
        y(Math.min(ceiling, Math.max(floor, end))),
      );
    const sparse = places.length <= MOST_WHISKERS;

    const whisker = (point) => {
      const cap = (end) => (Number.isFinite(end) ? `M${x(point.at) - 3.5} ${y(end)}h7` : "");
      return (
        point.interval &&
        svg("path.whisker", {
          d: `M${x(point.at)} ${ends(point).join("V")}${point.interval.map(cap).join("")}`,
        })
      );
    };
    const edge = (run, side) => run.map((each) => [x(each.at), ends(each)[side]]);
    const dot = (point) =>
      svg(
        "circle.dot",
        { cx: x(point.at), cy: y(point.value), r: sparse ? 3 : 1.5 },
        svg("title", point.title),
      );
    const stretch = (run) => [
      sparse
        ? run.map(whisker)
        : svg("path.band", { d: `${pathThrough([...edge(run, 0), ...edge(run, 1).reverse()])}Z` }),
      svg("path.line", { d: pathThrough(run.map((each) => [x(each.at), y(each.value)])) }),
      places.length <= 400 || run.length === 1 ? run.map(dot) : null,
    ];
    return [
      grid,
      series.map((own, index) => svg(`g.series-${index}`, unbroken(own, places).map(stretch))),
    ];
  }

  return frame({
    title: name,
    description: `Line chart of ${name}. The table has the same figures.`,
    height: HEIGHT,
    draw,
  });
}

/** A line stops where a group is missing, since drawing across it would invent a figure. */
function unbroken(points, places) {
  const steps = places
    .slice(1)
    .map((each, index) => each - places[index])
    .sort((a, b) => a - b);
  const usual = steps[Math.floor((steps.length - 1) / 2)];
  const runs = [];
  for (const point of points.filter((each) => Number.isFinite(each.value))) {
    const last = runs.at(-1)?.at(-1);
    if (last && point.at - last.at <= 1.5 * usual) runs.at(-1).push(point);
    else runs.push([point]);
  }
  return runs;
}
