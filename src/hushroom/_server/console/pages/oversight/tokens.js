// How long a new token lasts, and the one time that it is shown.

import { fill, h } from "../../lib/dom.js";
import { inform } from "../../ui/dialog.js";
import { field, input, select } from "../../ui/forms.js";
import { button, notice, row } from "../../ui/parts.js";

export function lifeField() {
  const picker = select(
    [
      [1, "A day"],
      [7, "A week"],
      [30, "30 days"],
      [90, "90 days"],
      [365, "A year"],
      ["", "Until it is revoked"],
    ],
    90,
  );
  return { element: field("The token lasts", picker), days: () => Number(picker.value) || null };
}

export function showToken({ name, token }) {
  return inform(
    `Token for ${name}`,
    notice(
      "warn",
      "This is shown only once",
      "The server keeps only its hash. Whoever has it can act as this user, so send it privately.",
    ),
    copyable("Token", token),
    copyable("Sign-in link", `${location.origin}/#token=${token}`),
  );
}

function copyable(label, value) {
  const box = input({ value, readonly: true, onfocus: () => box.select() });
  const outcome = h("span.small", { role: "status" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(value);
      fill(outcome, "Copied.");
    } catch {
      box.focus();
      fill(outcome, "Press Ctrl+C to copy it.");
    }
  }
  return h(
    "div.stack.close",
    field(label, box),
    row(button(`Copy ${label.toLowerCase()}`, copy, ".slim"), outcome),
  );
}
