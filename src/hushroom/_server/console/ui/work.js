// Shows work while it goes on, and its failure if it fails.

import { announce, fill, h } from "../lib/dom.js";
import { button, problem } from "./parts.js";

const WORTH_RETRYING = new Set(["unreachable", "rate_limited", "too_busy", "unknown_job"]);

/** A place for the progress of one piece of work at a time. */
export class Task {
  element = h("div.stack");
  busy = false;
  #controls = new Set();

  /** `onProblem` is told of each failure, after it is shown. */
  constructor(onProblem = () => {}) {
    this.onProblem = onProblem;
  }

  /** Marks a button as unavailable during the work. `disabled` would take its focus away. */
  guards(control) {
    this.#controls.add(control);
    return control;
  }

  clear() {
    if (!this.busy) fill(this.element);
  }

  /** Calls `work` with a `watch` for the API, and then `done` with what it gave. */
  async run(label, work, done = () => {}) {
    if (this.busy) return;
    const watch = this.#begin(label);
    let result;
    try {
      result = await work(watch);
    } catch (error) {
      const retry = WORTH_RETRYING.has(error.code) && (() => this.run(label, work, done));
      this.#end(problem(error, retry));
      this.element.scrollIntoView({ block: "nearest" });
      return this.onProblem(error);
    }
    this.#end();
    await done(result);
  }

  #begin(label) {
    this.#mark(true);
    const words = h("span", `${label}…`);
    const line = h("div.row.busy", words);
    this.#show(line);
    let cancelling = null;
    return (state, cancel) => {
      fill(words, state === "waiting" ? "Waiting for its turn…" : `${label}…`);
      if (cancelling) return;
      // The job's own reply says how it ended, and what stays charged.
      cancelling = button(
        "Cancel",
        () => cancel().catch(() => announce("It could not be cancelled.")),
        ".slim",
      );
      line.append(cancelling);
      announce(`${label}. This is taking a while, and can be cancelled.`);
    };
  }

  #end(shown) {
    this.#mark(false);
    this.#show(shown);
  }

  #show(content) {
    const hadFocus = this.element.contains(document.activeElement);
    fill(this.element, content);
    if (hadFocus)
      (
        [...this.#controls].find((each) => each.isConnected) ?? this.element.closest("main")
      )?.focus();
  }

  #mark(busy) {
    this.busy = busy;
    for (const each of this.#controls) each.setAttribute("aria-disabled", String(busy));
  }
}

/** An element that shows what `make` gives, once it has. */
export function loading(make) {
  const element = h("div.stack");
  async function attempt() {
    if (element.contains(document.activeElement)) element.closest("main")?.focus();
    fill(element, h("div.row.busy", { role: "status" }, "Loading…"));
    try {
      fill(element, await make());
    } catch (error) {
      fill(element, problem(error, attempt));
    }
  }
  attempt();
  return element;
}
