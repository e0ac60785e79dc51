// Starts the console: finds who is signed in, and shows either their pages or the sign-in.

import { showDoor, showOutage } from "./app/door.js";
import { takeToken } from "./app/places.js";
import { Shell } from "./app/shell.js";
import { api, connection } from "./lib/api.js";
import { closeDialogs, confirm, inform } from "./ui/dialog.js";
import { problem } from "./ui/parts.js";

let shell = null;
// What the user was writing. It outlives an expired session, but never passes to someone else.
let drafts = { owner: null };

async function start(token) {
  leave();
  try {
    const me = await api("GET /v1/me").catch((error) => {
      if (error.code !== "unauthenticated") throw error;
    });
    if (me) await enter(me);
    if (token) await follow(token, me);
    else if (!me) showDoor(signIn);
  } catch (error) {
    if (error.code === "unauthenticated") showDoor(signIn, { error });
    else showOutage(error, () => start(token));
  }
}

/** Anyone can send a link, so it never replaces a session unasked. */
async function follow(token, me) {
  if (!me) return signIn(token);
  let other;
  try {
    other = await api("GET /v1/me", { token });
  } catch (error) {
    return inform(
      "This sign-in link does not work",
      problem({ ...error, message: error.message, hint: `you are still signed in as ${me.name}.` }),
    );
  }
  if (other.name === me.name) return signIn(token);
  return confirm({
    title: `Switch to ${other.name}?`,
    body: `You are signed in as ${me.name}. This link signs you in as ${other.name} (${other.role}) instead, in every tab.`,
    label: "Switch",
    decline: `Stay as ${me.name}`,
    act: () => signIn(token),
  });
}

async function signIn(token) {
  await enter(await api("POST /v1/session", { token }));
}

async function enter(me) {
  connection.csrf = me.csrf;
  const granted = await api("GET /v1/workspace");
  if (drafts.owner !== me.name) {
    if (drafts.owner) history.replaceState(null, "", location.pathname);
    drafts = { owner: me.name };
  }
  shell = new Shell({ me, granted, drafts, signOut });
  shell.show({ first: true });
}

async function signOut() {
  await api("DELETE /v1/session");
  leave();
  drafts = { owner: null };
  history.replaceState(null, "", location.pathname);
  showDoor(signIn, { news: "You have signed out." });
}

function leave() {
  shell = connection.csrf = null;
  closeDialogs();
}

connection.onLost = (error) => {
  if (!shell) return;
  if (error.code === "csrf") return start();
  leave();
  showDoor(signIn, { news: "Your session has expired or was revoked. Sign in again to go on." });
};

addEventListener("hashchange", () => {
  const token = takeToken();
  if (token) start(token);
  else shell?.show();
});

start(takeToken());
