// Proposing a query, and voting on those of others.

import { fill, h } from "../../lib/dom.js";
import { listed } from "../../lib/format.js";
import { confirm } from "../../ui/dialog.js";
import { field, form, input, select, submitButton } from "../../ui/forms.js";
import { badge, button, card, empty, row, small } from "../../ui/parts.js";
import { sqlBlock, sqlEditor } from "../../ui/sql.js";
import { Task } from "../../ui/work.js";
import { signature, TYPES } from "./parameters.js";
import { decide, endedNotice, fetchRoom, obstacle } from "./standing.js";

const CHOICES = "a list of choices";

export async function proposalsPage(context) {
  const shown = await fetchRoom(context.room);
  if (shown.ended) return endedNotice(shown);
  const list = shown.proposals.length
    ? h(
        "div.stack.divided",
        shown.proposals.map((each) => proposal(each, context)),
      )
    : empty(
        "There is no proposal",
        "Any party can propose a query that the templates do not cover.",
      );
  return [
    card("Proposed so far", list),
    obstacle(shown, context.party) ?? card("Propose a query", proposalForm(context)),
  ];
}

function proposal(
  { name, sql, party: proposer, parameters, waiting, votes },
  { room, party, refresh },
) {
  const accepted = Object.values(votes).includes("once") ? "Accepted for one run" : "Accepted";
  const vote = (label, action, body, consequence, news) => {
    const act = () => decide(room, action, { proposal: name, ...body });
    const ask = () =>
      confirm({
        title: `${label}: ${name}?`,
        body: [sqlBlock(sql), h("p", consequence)],
        label,
        danger: action === "reject",
        act,
        done: () => refresh(news),
      });
    return button(label, ask, action === "reject" ? ".slim.danger" : ".slim", {
      "aria-label": `${label}: ${name}`,
    });
  };
  const consents = waiting.includes(party) && [
    vote(
      "Accept for one run",
      "accept",
      { once: true },
      `It can then be run once, by ${proposer}.`,
      `You accepted ${name} for one run.`,
    ),
    vote(
      "Accept for good",
      "accept",
      {},
      "Every party can then run it, until one of them rejects it.",
      `You accepted ${name}.`,
    ),
  ];
  return h(
    "div.stack.close",
    h(
      "div.row.apart",
      h("h3", name),
      waiting.length ? badge("warn", `Waits for ${listed(waiting)}`) : badge("good", accepted),
    ),
    small(`Proposed by ${proposer}. ${signature(parameters)}`),
    sqlBlock(sql),
    row(
      consents,
      vote(
        proposer === party ? "Take back" : "Reject",
        "reject",
        {},
        "It is dropped for every party.",
        `The proposal ${name} is dropped.`,
      ),
    ),
  );
}

/** The names written as `:name`, outside quotes and comments. */
function parametersIn(sql) {
  const bare = sql.replace(/'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\/|::/g, " ");
  return [...new Set([...bare.matchAll(/:([a-z_]\w*)/gi)].map((match) => match[1].toLowerCase()))];
}

function declaration(name) {
  const values = input({ placeholder: "north, south" });
  const listing = field(`Choices for ${name}`, values);
  const type = select([...TYPES, CHOICES], null, {
    onchange: () => (listing.hidden = type.value !== CHOICES),
  });
  listing.hidden = true;
  return {
    element: [field(`Type of ${name}`, type), listing],
    kind: () =>
      type.value === CHOICES
        ? values.value
            .split(",")
            .map((each) => each.trim())
            .filter(Boolean)
        : type.value,
  };
}

function proposalForm({ room, drafts, refresh }) {
  const draft = (drafts[`proposal ${room}`] ??= { sql: "" });
  const name = input({
    pattern: "\\w[\\w\\-]{0,59}",
    title: "Up to 60 letters, digits, - and _",
    placeholder: "Optional",
  });
  const [declared, types] = [new Map(), h("div.row.fields")];
  const editor = sqlEditor({
    value: draft.sql,
    placeholder: "Write a parameter as :name",
    onchange: edited,
  });
  const task = new Task((error) => editor.markProblem(error));

  function edited(sql) {
    draft.sql = sql;
    for (const each of parametersIn(sql))
      if (!declared.has(each)) declared.set(each, declaration(each));
    fill(
      types,
      parametersIn(sql).map((each) => declared.get(each).element),
    );
  }

  function propose() {
    const parameters = Object.fromEntries(
      parametersIn(draft.sql).map((each) => [each, declared.get(each).kind()]),
    );
    const body = { sql: draft.sql, name: name.value || null, parameters };
    task.run(
      "Checking the query",
      (watch) => decide(room, "propose", body, watch),
      (made) => {
        draft.sql = "";
        refresh(`You proposed ${made.proposal}.`);
      },
    );
  }

  edited(draft.sql);
  return form(
    propose,
    h("div.row.fields", field("Name", name)),
    editor.element,
    types,
    row(task.guards(submitButton("Propose"))),
    task.element,
  );
}
