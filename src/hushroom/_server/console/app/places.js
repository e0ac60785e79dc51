// The console's addresses, such as "#/answer?entry=25".

import { address } from "../lib/api.js";

export const place = (page, query) => address(`#/${page}`, query);

export function currentPlace() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** The token of a sign-in link, which is taken out of the address and the tab's history. */
export function takeToken() {
  if (!location.hash.startsWith("#token=")) return null;
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  history.replaceState(null, "", location.pathname);
  return asToken(token);
}

/** A token or a whole link, as pasted. It is escaped, since a header can hold only ASCII. */
export function asToken(text) {
  return text
    .trim()
    .replace(/^.*#token=/, "")
    .replace(/[^!-~]/g, "?");
}
