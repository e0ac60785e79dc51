// Hands a file to the browser's downloads.

import { announce, h } from "./dom.js";

export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  announce(`Downloaded ${name}.`);
}

export const asJson = (value) => `${JSON.stringify(value, null, 2)}\n`;
