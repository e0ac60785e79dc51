// What is shown to someone who is not signed in.

import { Problem } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { field, form, input, submitButton } from "../ui/forms.js";
import { notice, problem, small } from "../ui/parts.js";
import { Task } from "../ui/work.js";
import { asToken } from "./places.js";

export const brand = () =>
  h(
    "div.brand",
    h("img", { src: "/console/icon.svg", alt: "", width: 26, height: 26 }),
    "Hushroom",
  );

function show(title, ...children) {
  document.title = `${title} · Hushroom`;
  fill(
    document.getElementById("app"),
    h("main.door.stack", brand(), h("div.card.stack", h("h1", title), children)),
  );
}

/** The server's own hint is about HTTP headers. */
function forPeople(error) {
  return error.code === "unauthenticated"
    ? new Problem(error.code, error.message, "ask the steward for a new one.")
    : error;
}

export function showDoor(signIn, { error, news } = {}) {
  const token = input({ type: "password", required: true, pattern: ".*\\S.*" });
  const task = new Task();
  const attempt = () =>
    signIn(asToken(token.value)).catch((failure) => Promise.reject(forPeople(failure)));
  if (error) fill(task.element, problem(forPeople(error)));
  show(
    "Sign in",
    news && h("div", { role: "alert" }, notice("info", null, news)),
    form(
      () => task.run("Signing in", attempt),
      field("Token", token, "Paste the token or the link that the steward gave you."),
      task.element,
      task.guards(submitButton("Sign in")),
    ),
    small("The token is traded for a session cookie. The console does not keep it."),
  );
  token.focus();
}

export function showOutage(error, retry) {
  show("The console cannot start", problem(error, retry));
}
