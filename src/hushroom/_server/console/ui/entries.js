// Lists entries of the log, a page at a time.

import { api } from "../lib/api.js";
import { announce, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { button, row, small } from "./parts.js";
import { table } from "./table.js";
import { loading, Task } from "./work.js";

const PAGE = 25;
const MOST_REQUESTS = 8;

/** A page from the server can be short or empty while there is more, so this asks again. */
async function gather(query, keep, before) {
  const entries = [];
  for (let asked = 0; asked < MOST_REQUESTS && before !== null && entries.length < PAGE; asked++) {
    const page = await api("GET /v1/log", {
      query: { ...query, before, limit: keep ? 200 : PAGE },
    });
    entries.push(...(keep ? page.entries.filter(keep) : page.entries));
    before = page.next;
  }
  return { entries, next: before };
}

/** `keep` filters further than `query` can, and `none` is shown if there is nothing at all. */
export function entryList({ label, query, keep, columns, none }) {
  return loading(async () => {
    let { entries, next } = await gather(query, keep);
    const list = h("div.stack", { tabindex: -1 });
    const task = new Task();
    const more = row(
      task.guards(
        button("Show older", () => task.run("Loading", () => gather(query, keep, next), add)),
      ),
    );

    function draw() {
      const nothing = next === null ? none : small("There is none among the latest entries.");
      fill(list, entries.length ? table(label, columns, entries) : nothing);
      more.hidden = next === null;
    }

    function add(page) {
      entries = [...entries, ...page.entries];
      next = page.next;
      draw();
      announce(`${counted(page.entries.length, "older entry", "older entries")} added.`);
      if (next === null) list.focus({ preventScroll: true });
    }

    draw();
    return [list, task.element, more];
  });
}
