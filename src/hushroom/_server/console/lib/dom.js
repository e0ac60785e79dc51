// Builds elements. Every string goes in as text, so nothing from a user or a table can be markup.

const HIDDEN = /(?![\n\t]|\r\n)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const SPOKEN = new Set(["title", "aria-label", "aria-valuetext", "placeholder"]);
let lastId = 0;

/** Spells out control and bidi codes, which could hide or reorder the words around them. */
export function harmless(text, standIn = spelt) {
  return String(text).replace(HIDDEN, standIn);
}

function spelt(code) {
  const digits = code.codePointAt(0).toString(16);
  return digits.length > 4 ? `\\u{${digits}}` : `\\u${digits.padStart(4, "0")}`;
}

/** `h("a.button", {href}, "Open")`. The attributes are optional, and `onclick` adds a listener. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replaces an element's children. Null, false and the empty string are left out. */
export function fill(element, ...children) {
  const kept = children
    .flat(Infinity)
    .filter((each) => each != null && each !== false && each !== "");
  const fragment = document.createDocumentFragment();
  for (const each of kept) fragment.append(each instanceof Node ? each : harmless(each));
  element.replaceChildren(fragment);
  return element;
}

function furnish(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else
      element.setAttribute(name, value === true ? "" : SPOKEN.has(name) ? harmless(value) : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, rest);
}

export const newId = () => `id-${++lastId}`;

/** Says something to a screen reader. */
export function announce(text) {
  fill(document.getElementById("announcer"), h("p", text));
}

/** Brings new content into view, and has the keyboard and a screen reader go on from it. */
export function reveal(element) {
  const heading = element.querySelector("h1, h2");
  if (!heading?.isConnected) return;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}
