// One user's grants and tokens.

import { place } from "../../app/places.js";
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { capital, day } from "../../lib/format.js";
import { confirm } from "../../ui/dialog.js";
import { badge, button, card, empty, notice, row, small } from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { grantEditor, wholeGrants } from "./grants.js";
import { lifeField, showToken } from "./tokens.js";
import { allUsers } from "./users.js";

const INDEPENDENT = ["officer", "party"];
const OUTGROWN = " Tokens that a steward without this grant had seen are revoked.";
const pathOf = (user) => `/v1/users/${encodeURIComponent(user.name)}`;

export async function userPage(context) {
  const user = (await allUsers()).find((each) => each.name === context.query.name);
  if (!user)
    return empty(
      "There is no such user",
      "They may have been removed, or have grants beyond your own.",
    );
  const independent = INDEPENDENT.includes(user.role);
  const remove = () =>
    confirm({
      title: `Remove ${user.name}?`,
      body: `Their tokens and sessions end at once. What they did stays in the log.${user.name === context.me.name ? " This is you." : ""}`,
      label: "Remove",
      danger: true,
      act: () => api(`DELETE ${pathOf(user)}`),
      done: () => location.replace(place("users")),
    });
  return [
    h(
      "div.row.apart",
      row(h("h2", user.name), badge("info", capital(user.role))),
      !independent && button("Remove user", remove, ".slim.danger"),
    ),
    independent &&
      notice(
        "info",
        null,
        "Officers and parties are managed on the server’s machine. Here, their tokens can only be revoked.",
      ),
    grantsCard(user, context, independent),
    tokensCard(user, context, independent),
  ];
}

function extentOf({ tables, queries }) {
  if (queries) return `Only the named queries ${queries.join(", ")}`;
  if (!tables) return "Every table";
  const one = ([name, { columns, rows }]) =>
    h(
      "p",
      h("strong", name),
      columns && ` (${columns.join(", ")})`,
      rows && [" where ", h("code", rows)],
    );
  return Object.entries(tables).map(one);
}

function grantsCard(user, { granted, refresh }, independent) {
  const grants = [
    ...Object.entries(user.datasets).map(([name, grant]) => ({
      kind: "dataset",
      name,
      extent: extentOf(grant),
    })),
    ...Object.entries(user.rooms).map(([name, party]) => ({
      kind: "room",
      name,
      extent: party ? `Acts for ${party}` : "Oversees it",
    })),
    ...user.surveys.map((name) => ({ kind: "survey", name, extent: "All of it" })),
  ];
  function change() {
    const editor =
      user.role === "analyst" ? grantEditor(granted.datasets, user.datasets) : wholeGrants(granted);
    confirm({
      title: `Grant to ${user.name}`,
      body: [
        small("This replaces any grant that they have for the same dataset or room."),
        editor.element,
      ],
      label: "Save grant",
      act: () => api(`POST ${pathOf(user)}/grant`, { body: editor.wanted() }),
      done: ({ revoked }) => refresh(`The grant is saved.${revoked.length ? OUTGROWN : ""}`),
    });
  }
  const take = ({ kind, name }) =>
    confirm({
      title: `Take ${name} away from ${user.name}?`,
      body: "It holds from their next request.",
      label: "Take away",
      danger: true,
      act: () => api(`POST ${pathOf(user)}/ungrant`, { body: { [`${kind}s`]: [name] } }),
      done: () => refresh("The grant is taken away."),
    });
  const columns = [
    ["Grant", (each) => `${capital(each.kind)} ${each.name}`],
    ["Extent", (each) => each.extent, ".wide"],
    [
      "",
      (each) =>
        !independent &&
        button("Take away", () => take(each), ".slim", { "aria-label": `Take away ${each.name}` }),
      ".number",
    ],
  ];
  const grantable = !independent && (user.role !== "analyst" || granted.datasets.length > 0);
  return card(
    [
      "Grants",
      grantable &&
        button(user.role === "analyst" ? "Grant or narrow" : "Grant more", change, ".slim"),
    ],
    grants.length
      ? table("Grants", columns, grants)
      : small("Nothing is granted, so every request is refused."),
  );
}

function tokensCard(user, { refresh }, independent) {
  function issue() {
    const life = lifeField();
    confirm({
      title: `New token for ${user.name}`,
      body: [small("Their other tokens go on working."), life.element],
      label: "Create token",
      act: () => api(`POST ${pathOf(user)}/token`, { body: { days: life.days() } }),
      done: (made) => showToken(made).then(() => refresh()),
    });
  }
  const revoke = (token) =>
    confirm({
      title: `Revoke the token ${token}?`,
      body: `It stops working at once, and so does any session of ${user.name} that was opened with it.`,
      label: "Revoke",
      danger: true,
      act: () => api(`POST ${pathOf(user)}/revoke`, { body: { token } }),
      done: () => refresh("The token is revoked."),
    });
  const columns = [
    ["Id", (each) => h("code.whole", each.id)],
    ["Created", (each) => day(each.created), ".whole"],
    [
      "Expires",
      (each) =>
        each.expired ? badge("warn", "Expired") : each.expires ? day(each.expires) : "Never",
      ".whole",
    ],
    [
      "",
      ({ id }) => button("Revoke", () => revoke(id), ".slim", { "aria-label": `Revoke ${id}` }),
      ".number",
    ],
  ];
  const none = user.subject
    ? `They sign in through OpenID Connect, as ${user.subject}.`
    : "They have no token, and cannot sign in.";
  return card(
    ["Tokens", !independent && button("New token", issue, ".slim")],
    user.tokens.length ? table("Tokens", columns, user.tokens) : small(none),
  );
}
