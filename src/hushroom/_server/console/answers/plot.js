// Chooses a chart for an answer. Each measure has a panel, and a scale, of its own.

import { timeOf } from "../charts/axes.js";
import { barChart } from "../charts/bars.js";
import { lineChart } from "../charts/lines.js";
import { h } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { figures, row, small } from "../ui/parts.js";

const MOST_PANELS = 6;
const MOST_BARS = 40;
const MOST_SERIES = 6;

export function plot(grid) {
  if (!grid.measures.length) return null;
  if (grid.rows.length === 1 && !grid.keys.length)
    return grid.measures.length <= MOST_PANELS && single(grid);
  const measures = grid.measures.slice(0, MOST_PANELS);
  const axis = grid.keys.find((key) => isAxis(grid, key));
  const { panels, legend, remarks } =
    axis === undefined ? bars(grid, measures) : lines(grid, measures, axis);
  if (grid.noisy.length) remarks.unshift("Error bars show 95% intervals.");
  if (grid.measures.length > MOST_PANELS)
    remarks.push(`The first ${MOST_PANELS} of ${grid.measures.length} measures are drawn.`);
  return h(
    "div.stack.close",
    legend,
    h("div.columns.panels", panels),
    remarks.length > 0 && small(remarks.join(" ")),
  );
}

function single(grid) {
  const one = (n) => [
    grid.columns[n],
    grid.text(0, n),
    grid.interval(0, n) && `95% interval: ${grid.intervalText(0, n)}`,
  ];
  return figures(...grid.measures.map(one));
}

/** Dates can carry a line. Numbers can if the answer is in their order, as codes seldom are. */
function isAxis(grid, key) {
  const series = grid.groups(grid.keys.filter((each) => each !== key));
  if (series.length > MOST_SERIES || grid.count(grid.keys) < grid.rows.length) return false;
  const known = (members) =>
    members.map((line) => grid.rows[line][key]).filter((each) => each !== null);
  const size = new Set(known(grid.lines)).size;
  if (grid.isTemporal(key)) return size > 2;
  const rises = (values) =>
    values.every((each, index) => !index || Number(each) > Number(values[index - 1]));
  return grid.isNumeric(key) && size > 4 && series.every((members) => rises(known(members)));
}

function point(grid, line, measure) {
  const value = grid.rows[line][measure];
  const label = grid.label(line, grid.keys) || `Row ${line + 1}`;
  const [text, interval] = [grid.text(line, measure), grid.intervalText(line, measure)];
  return {
    label,
    text,
    title: `${label}: ${text}${interval ? ` (${interval})` : ""}`,
    unnamed: grid.keys.length > 0 && grid.keys.every((n) => grid.rows[line][n] === null),
    value: value === null ? NaN : Number(value),
    interval: grid
      .interval(line, measure)
      ?.map((end, side) => Number(end ?? [-Infinity, Infinity][side])),
  };
}

function bars(grid, measures) {
  const shown = grid.lines.slice(0, MOST_BARS);
  const cut = `The first ${MOST_BARS} of ${number(grid.rows.length)} groups are drawn. ORDER BY chooses which.`;
  const unnamed = shown.some((line) => grid.keys.some((n) => grid.rows[line][n] === null));
  return {
    panels: measures.map((n) =>
      barChart(
        grid.columns[n],
        shown.map((line) => point(grid, line, n)),
      ),
    ),
    remarks: [
      grid.rows.length > MOST_BARS && cut,
      unnamed && "NULL is the group with no value, or the total of a ROLLUP.",
    ].filter(Boolean),
  };
}

function lines(grid, measures, axis) {
  const others = grid.keys.filter((each) => each !== axis);
  const at = (line) => (grid.isTemporal(axis) ? timeOf : Number)(grid.rows[line][axis] ?? "none");
  const placed = (members) =>
    members.filter((line) => Number.isFinite(at(line))).sort((a, b) => at(a) - at(b));
  const series = grid
    .groups(others)
    .map(placed)
    .filter((members) => members.length);
  const missing = grid.rows.length - series.flat().length;
  const panel = (n) => {
    const points = series.map((members) =>
      members.map((line) => ({ ...point(grid, line, n), at: at(line) })),
    );
    return lineChart(`${grid.columns[n]} by ${grid.columns[axis]}`, points, grid.isTemporal(axis));
  };
  return {
    panels: measures.map(panel),
    legend:
      others.length > 0 &&
      row(
        series.map(([line], index) =>
          h(`span.small.key.series-${index}`, grid.label(line, others)),
        ),
      ),
    remarks: missing
      ? [`Not drawn: ${counted(missing, "row")} where ${grid.columns[axis]} is NULL.`]
      : [],
  };
}
