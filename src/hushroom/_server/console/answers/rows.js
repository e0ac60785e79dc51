// An answer's table. Each noisy column has its interval beside it.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { small } from "../ui/parts.js";
import { table } from "../ui/table.js";

const MOST_ROWS = 1000;
const MOST_UNSCROLLED = 16;

export function rowsTable(grid) {
  const columns = grid.columns.flatMap((name, n) => {
    const style =
      grid.isNumeric(n) && !grid.keys.includes(n) ? ".number" : grid.isTemporal(n) ? ".whole" : "";
    const cell = (line) => {
      const value = grid.rows[line][n];
      return value === null
        ? h("span.null", "NULL")
        : h("span", { title: style === ".number" && String(value) }, grid.text(line, n));
    };
    const interval = (line) => h("span.quiet", grid.intervalText(line, n) ?? "–");
    return [[name, cell, style], grid.noisy.includes(n) && ["95% interval", interval, ".number"]];
  });
  const shown = table("Rows of the answer", columns, grid.lines.slice(0, MOST_ROWS), {
    grid: true,
  });
  shown.classList.toggle("tall", grid.rows.length > MOST_UNSCROLLED);
  const cut = grid.rows.length > MOST_ROWS;
  return [
    shown,
    cut &&
      small(
        `These are the first ${number(MOST_ROWS)} of ${number(grid.rows.length)} rows. A download has them all.`,
      ),
  ];
}
