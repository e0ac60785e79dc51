// Talks to the server: the CSRF header, idempotency keys, and jobs that are polled to their end.

export class Problem extends Error {
  constructor(code, message, hint = "", position = null) {
    super(message);
    Object.assign(this, { code, hint, position });
  }
}

/** `onLost` is called when the cookie is no longer good, or is now someone else's. */
export const connection = { csrf: null, onLost: () => {} };

// After these, the work may or may not have been done.
const UNSETTLED = new Set([
  "unreachable",
  "unknown_job",
  "unauthenticated",
  "csrf",
  "rate_limited",
]);
// The key of each request whose outcome is not known yet. The same request gets the same key, so
// neither a double click nor a retry after a lost reply is charged again.
const keys = new Map();
const sources = new WeakMap();

/** Sends a route such as "GET /v1/budget", and gives its JSON. */
export async function api(route, options = {}) {
  const { body } = await exchange(route, options);
  const text = await body.text();
  const value = parse(text);
  sources.set(value, text);
  return value;
}

/** The same, for a file. */
export async function apiFile(route, options = {}) {
  return (await exchange(route, options)).body;
}

/** A reply as the server wrote it, which is the form that its receipt covers. */
export const sourceOf = (value) => sources.get(value);

export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each]),
  );
  const text = new URLSearchParams(
    pairs.filter(([, each]) => each != null && each !== ""),
  ).toString();
  return text ? `${path}?${text}` : path;
}

export const roomPath = (room, action = "") =>
  `/v1/rooms/${encodeURIComponent(room)}${action && `/${action}`}`;

/** `watch` is told of a job's state, and given a way to cancel it. */
async function exchange(route, { query, body, file, token, watch }) {
  const [method, path] = route.split(" ");
  const url = address(path, query);
  const content = body === undefined ? undefined : JSON.stringify(body);
  const identity = JSON.stringify([method, url, content, file?.size, file?.lastModified]);
  const headers = { Prefer: "respond-async, wait=1" };
  if (token) headers.Authorization = `Bearer ${token}`;
  if (method !== "GET") {
    if (!keys.has(identity))
      keys.set(identity, crypto.getRandomValues(new Uint32Array(4)).join("-"));
    headers["Idempotency-Key"] = keys.get(identity);
  }
  try {
    const reply = await follow(await send(method, url, headers, file ?? content), watch);
    keys.delete(identity);
    return reply;
  } catch (error) {
    if (!UNSETTLED.has(error.code)) keys.delete(identity);
    if (!token && ["unauthenticated", "csrf"].includes(error.code)) connection.onLost(error);
    throw error;
  }
}

async function follow(reply, watch) {
  while (reply.status === 202) {
    const { id, state } = parse(await reply.body.text());
    watch?.(state, () => send("DELETE", `/v1/jobs/${id}`));
    reply = await send("GET", `/v1/jobs/${id}/result?wait=${state === "waiting" ? 1 : 10}`);
  }
  return reply;
}

async function send(method, url, headers = {}, content = undefined, patience = 2) {
  if (method !== "GET" && connection.csrf) headers["Hushroom-CSRF"] = connection.csrf;
  let response, body;
  try {
    response = await fetch(url, { method, headers, body: content });
    body = await response.blob();
  } catch {
    throw unreachable();
  }
  if (response.ok) return { status: response.status, body };
  const problem = await problemIn(response, body);
  const seconds = Number(response.headers.get("Retry-After"));
  if (problem.code !== "rate_limited" || !patience || seconds > 2) throw problem;
  await new Promise((resume) => setTimeout(resume, 1000 * seconds));
  return send(method, url, headers, content, patience - 1);
}

async function problemIn(response, body) {
  try {
    const { code, message, hint } = JSON.parse(await body.text()).error;
    const position = response.headers.get("Hushroom-Position")?.split(",").map(Number);
    return new Problem(code, message, hint, position);
  } catch {
    // A proxy answered in the server's place.
    return unreachable(` (HTTP ${response.status})`);
  }
}

function unreachable(detail = "") {
  const hint =
    "check the connection, and try again. Sending the same request again is not charged twice.";
  return new Problem("unreachable", `the server cannot be reached${detail}`, hint);
}

/** An integer that a double would round becomes a BigInt, where the browser shows its digits. */
function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) => {
    const rounded = typeof value === "number" && !Number.isSafeInteger(value);
    return rounded && /^-?\d+$/.test(context?.source) ? BigInt(context.source) : value;
  });
}
