// Native dialogs, which trap the focus and give it back by themselves.

import { h, newId } from "../lib/dom.js";
import { field, form, input, submitButton } from "./forms.js";
import { button } from "./parts.js";
import { Task } from "./work.js";

function open(title, contentFor) {
  const id = newId();
  const dialog = h("dialog", { "aria-labelledby": id, onclose: () => dialog.remove() });
  dialog.append(contentFor(h("h2", { id }, title), () => dialog.close()));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialogs() {
  for (const each of document.querySelectorAll("dialog")) each.close();
}

/** Shows something, and resolves when it is closed. */
export function inform(title, ...body) {
  const dialog = open(title, (heading, close) =>
    h("div.stack", heading, body, h("footer.row", button("Close", close))),
  );
  return new Promise((resolve) => dialog.addEventListener("close", resolve));
}

/**
 * Asks before `act` is called, and stays open if that fails. `done` gets its result.
 * With `typed`, those words must be typed first. Resolves when the dialog has closed.
 */
export function confirm({ title, body, label, danger, typed, decline = "Cancel", act, done }) {
  const task = new Task();
  const go = task.guards(submitButton(label, danger ? ".primary.danger" : ".primary"));
  const words = typed && input({ oninput: () => (go.disabled = words.value !== typed) });
  go.disabled = Boolean(typed);
  const dialog = open(title, (heading, close) => {
    const finish = (result) => {
      close();
      return done?.(result);
    };
    return form(
      () => task.run("Working", act, finish),
      heading,
      typeof body === "string" ? h("p", body) : body,
      typed && field(`Type ${typed} to confirm`, words),
      task.element,
      h("footer.row", task.guards(button(decline, () => task.busy || close())), go),
    );
  });
  dialog.addEventListener("cancel", (event) => task.busy && event.preventDefault());
  return new Promise((resolve) => dialog.addEventListener("close", resolve));
}
