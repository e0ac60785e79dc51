// Numbers, dates and lists, in words. Times are in UTC, as in the log.

const DAY = { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
const days = new Intl.DateTimeFormat("en-GB", DAY);
const times = new Intl.DateTimeFormat("en-GB", { ...DAY, hour: "2-digit", minute: "2-digit" });
const lists = new Intl.ListFormat("en-GB");

export function number(value, digits = 4) {
  if (value == null) return "–";
  const size = Math.abs(Number(value));
  if (size && size < 1e-4) return Number(value.toPrecision(digits)).toExponential();
  const options =
    size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return value.toLocaleString("en", options);
}

export const epsilon = (value) => `ε = ${number(value)}`;
export const percent = (share) => `${number(100 * share, 3)}%`;
export const day = (time) => days.format(new Date(time));
export const moment = (time) => `${times.format(new Date(time))} UTC`;
export const listed = (names) => lists.format(names);
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The server's messages start in lower case, perhaps with a name, whose case must be kept. */
export function sentence(text) {
  const opening =
    /^(a|an|add|ask|check|give|it|look|name|no|only|run|the|there|they|this|try|use|write|you|your|did)\b(?![_.(-])/;
  return (opening.test(text) ? capital(text) : text) + (/[.?!]$/.test(text) ? "" : ".");
}

/** A setting or a logged value, on one line. */
export function setting(value) {
  if (value == null) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(setting).join(", ") || "none";
  if (typeof value !== "object") return String(value);
  const given = Object.entries(value).filter(([, each]) => each != null && each.length !== 0);
  const part = (each) => (each.constructor === Object ? `(${setting(each)})` : setting(each));
  return given.map(([name, each]) => `${name}: ${part(each)}`).join(", ") || "none";
}
