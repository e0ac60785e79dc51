// The list of users, and adding one.

import { place } from "../../app/places.js";
import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { capital, day } from "../../lib/format.js";
import { confirm } from "../../ui/dialog.js";
import { choices, field, input } from "../../ui/forms.js";
import { badge, button, card, link, small, stack } from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { grantEditor, wholeGrants } from "./grants.js";
import { lifeField, showToken } from "./tokens.js";

const ROLES = [
  ["analyst", "Analyst", "Asks queries"],
  ["auditor", "Auditor", "Only reads"],
  ["steward", "Steward", "Manages it all"],
];

export async function allUsers() {
  const users = [];
  for (let after; after !== null;) {
    const page = await api("GET /v1/users", { query: { after, limit: 500 } });
    users.push(...page.users);
    after = page.next;
  }
  return users;
}

export async function usersPage(context) {
  const columns = [
    ["Name", (user) => h("strong", user.name)],
    ["Role", (user) => capital(user.role)],
    ["Granted", grantsOf],
    ["Sign-in", signInOf, ".whole"],
    [
      "",
      ({ name }) =>
        link("Manage", place("user", { name }), ".slim", { "aria-label": `Manage ${name}` }),
      ".number",
    ],
  ];
  return card(
    ["Everyone", button("Add a user", () => add(context), ".primary")],
    table("Users", columns, await allUsers()),
    small(
      "Officers and parties are independent of the steward, so they can be added only on the server’s machine, with ",
      h("code", "hushroom user add"),
      ".",
    ),
  );
}

function grantsOf({ datasets, rooms, surveys }) {
  const narrowing = (grant) =>
    grant.queries ? " (named queries)" : grant.tables ? " (narrowed)" : "";
  const names = [
    ...Object.entries(datasets).map(([name, grant]) => name + narrowing(grant)),
    ...Object.keys(rooms).map((name) => `room ${name}`),
    ...surveys.map((name) => `survey ${name}`),
  ];
  return names.join(", ") || h("span.quiet", "Nothing");
}

function signInOf({ subject, tokens }) {
  const ends = tokens.filter((each) => !each.expired).map((each) => each.expires);
  if (subject) return "OpenID Connect";
  if (!ends.length) return badge("warn", "No valid token");
  return ends.includes(null) ? "Token with no end" : `Token until ${day(ends.sort().at(-1))}`;
}

function add({ granted, refresh }) {
  const [name, life, access] = [input({ required: true }), lifeField(), stack()];
  let role, grants;

  function choose(chosen) {
    role = chosen;
    grants = role === "analyst" ? grantEditor(granted.datasets) : wholeGrants(granted);
    fill(access, grants.element);
  }

  const roles = granted.datasets.length ? ROLES : ROLES.slice(1);
  choose(roles[0][0]);
  confirm({
    title: "Add a user",
    body: [field("Name", name), choices("Role", roles, role, choose), access, life.element],
    label: "Add user",
    act: () =>
      api("POST /v1/users", {
        body: { name: name.value.trim(), role, days: life.days(), ...grants.wanted() },
      }),
    done: (user) => showToken(user).then(() => refresh(`Added ${user.name}.`)),
  });
}
