// A table that scrolls within itself, so that the page never scrolls sideways.

import { h } from "../lib/dom.js";

/**
 * Each column is [heading, cell of an item, style], with a style of ".number", ".whole", ".wide"
 * or ".rest". On a phone each item becomes a list of its cells, unless the table is a `grid`.
 */
export function table(label, columns, items, { grid = false } = {}) {
  const shown = columns.filter(Boolean);
  const heading = ([text, , style = ""]) =>
    h(`th${style}`, { scope: "col" }, text || h("span.unseen", "Actions"));
  const line = (item) =>
    h(
      "tr",
      shown.map(([text, cell, style = ""]) =>
        h(`td${style}`, { "data-label": !grid && text }, h("div", cell(item))),
      ),
    );
  const element = h(
    grid ? "table" : "table.records",
    h("thead", h("tr", shown.map(heading))),
    h("tbody", items.map(line)),
  );
  const scroller = h("div.scroller", { role: "region", "aria-label": label }, element);
  // It is a stop for the Tab key only while there is something to scroll to.
  new ResizeObserver(() => {
    const overflows =
      scroller.scrollWidth > scroller.clientWidth || scroller.scrollHeight > scroller.clientHeight;
    if (overflows) scroller.tabIndex = 0;
    else scroller.removeAttribute("tabindex");
  }).observe(scroller);
  return scroller;
}
