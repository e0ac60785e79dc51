// A row of buttons, each of which fetches a file and saves it.

import { h } from "../lib/dom.js";
import { save } from "../lib/save.js";
import { button } from "./parts.js";

const NAMES = { csv: "CSV", xlsx: "Excel", json: "JSON", parquet: "Parquet", html: "HTML" };

/** `sources` has, for each file ending, a function that gives the content. */
export function downloads(task, name, sources) {
  const one = ([ending, source]) => {
    const fetch = () =>
      task.run("Preparing the file", source, (content) => save(`${name}.${ending}`, content));
    return task.guards(
      button(NAMES[ending], fetch, ".slim", { "aria-label": `Download ${NAMES[ending]}` }),
    );
  };
  return h("div.row", h("span.small", "Download"), Object.entries(sources).map(one));
}
