// A dataset's certificates: issuing one, listing them, and reading one.

import { place } from "../../app/places.js";
import { DECIDERS } from "../../app/roles.js";
import { address, api, apiFile } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { day, epsilon, listed, moment, number } from "../../lib/format.js";
import { asJson } from "../../lib/save.js";
import { confirm } from "../../ui/dialog.js";
import { downloads } from "../../ui/downloads.js";
import { entryList } from "../../ui/entries.js";
import { field, input } from "../../ui/forms.js";
import { riskMeter } from "../../ui/gauge.js";
import {
  badge,
  bullets,
  button,
  card,
  empty,
  figures,
  link,
  notice,
  passBadge,
  row,
} from "../../ui/parts.js";
import { loading, Task } from "../../ui/work.js";

export function certificatesPage({ dataset, is }) {
  const columns = [
    ["Issued", (each) => moment(each.time), ".whole"],
    ["By", (each) => each.who],
    ["Result", (each) => passBadge(each.passes)],
    [
      "Expires",
      (each) =>
        new Date(each.expires) < new Date() ? badge("warn", "Expired") : day(each.expires),
      ".whole",
    ],
    ["Prior", (each) => number(each.prior), ".number"],
    ["Posterior bound", (each) => number(each.posterior, 3), ".number"],
    [
      "",
      ({ entry }) =>
        link("View", place("certificate", { entry }), ".slim", {
          "aria-label": `View certificate ${entry}`,
        }),
      ".number",
    ],
  ];
  const none = empty(
    "No certificate has been issued",
    "The steward or the privacy officer issues one. It costs no budget.",
  );
  return card(
    [
      "Issued so far",
      is(DECIDERS) && button("Issue a certificate", () => issue(dataset), ".primary"),
    ],
    entryList({
      label: "Certificates",
      query: { kind: "certificate", about: dataset },
      columns,
      none,
    }),
  );
}

function issue(dataset) {
  const prior = input({ type: "number", min: 0, max: 1, step: "any" });
  confirm({
    title: `Issue a certificate for ${dataset}?`,
    body: [
      h("p", "It is signed and logged, whether or not it passes."),
      field(
        "Prior",
        prior,
        "How likely an outsider thinks it that a given person is in the data. Left empty, it is the policy’s.",
      ),
    ],
    label: "Issue",
    act: (watch) =>
      api("POST /v1/certificates", {
        body: { dataset, prior: prior.value ? prior.valueAsNumber : null },
        watch,
      }),
    done: ({ entry }) => (location.hash = place("certificate", { entry })),
  });
}

export async function certificatePage({ query }) {
  const entry = Number(query.entry);
  const path = `/v1/certificates/${entry}`;
  const { document: signed } = await api(`GET ${path}`);
  const task = new Task();
  const sources = {
    html: () => apiFile(`GET ${path}`, { query: { format: "html" } }),
    json: () => asJson(signed),
  };
  const printable = link("Open the printable page", address(path, { format: "html" }), ".slim", {
    target: "_blank",
  });
  return card(
    [`Dataset ${signed.dataset}`, passBadge(signed.passes)],
    figures(
      ["Posterior bound", number(signed.posterior, 3), `It must be below ${number(signed.limit)}`],
      [
        "Prior",
        number(signed.prior),
        signed.largest_passing_prior
          ? `It passes up to ${number(signed.largest_passing_prior, 3)}`
          : null,
      ],
      [
        "Lifetime guarantee",
        epsilon(signed.epsilon),
        `δ = ${number(signed.delta)}, for each ${signed.unit}`,
      ],
      ["Expires", day(signed.expires), `Issued by ${signed.issued_by} on ${day(signed.time)}`],
    ),
    riskMeter("Posterior bound", signed.posterior, signed.limit, signed.passes),
    loading(() => verification(signed)),
    h(
      "p",
      `Because of δ, belief can still pass the limit, with a chance of at most ${number(signed.chance_above_limit, 3)}. That must be below ${number(signed.limit)} too.`,
    ),
    signed.cautious &&
      h(
        "p",
        `From a cautious prior of ${number(signed.cautious.prior)}, the bound is ${number(signed.cautious.posterior, 3)}, which ${signed.cautious.passes ? "passes" : "does not pass"}.`,
      ),
    signed.excluded.length > 0 &&
      notice(
        "warn",
        null,
        `It does not hold toward ${listed(signed.excluded.flatMap((each) => each.parties ?? each))}.`,
      ),
    h("div.stack.close", h("h3", "Not covered"), bullets(signed.not_covered)),
    h("footer.row.apart", row(printable), downloads(task, `certificate-${entry}`, sources)),
    task.element,
  );
}

async function verification(document) {
  const { warnings } = await api("POST /v1/verify", { body: { document } });
  if (warnings.length) return warnings.map((each) => notice("warn", null, each));
  return notice(
    "neutral",
    null,
    "The server has checked its signature, and found no call for a new assessment.",
  );
}
