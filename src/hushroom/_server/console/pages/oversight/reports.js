// Privacy-loss reports for datasets, and reports for rooms.

import { OVERSEERS } from "../../app/roles.js";
import { address, api, apiFile, roomPath } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { day, epsilon, number } from "../../lib/format.js";
import { asJson } from "../../lib/save.js";
import { downloads } from "../../ui/downloads.js";
import { field, form, input, select, submitButton } from "../../ui/forms.js";
import { card, empty, figures, link, notice, small, stack } from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { loading, Task } from "../../ui/work.js";
import { roomReport } from "../room/report.js";

export function reportsPage({ granted, is }) {
  const subjects = [
    ...granted.datasets.map((dataset) => ({ dataset })),
    ...granted.rooms.map((room) => ({ room })),
  ];
  const nameOf = ({ dataset, room }) => (room ? `Room ${room}` : `Dataset ${dataset}`);
  const subject = select(
    subjects.map((each, index) => [index, nameOf(each)]),
    0,
    { onchange: offerPartner },
  );
  const period = select(
    [
      ["month", "Month"],
      ["quarter", "Quarter"],
      ["year", "Year"],
    ],
    "quarter",
  );
  const on = input({ type: "date", value: new Date().toISOString().slice(0, 10) });
  const partner = input({ placeholder: "Everyone" });
  const partnerField = field("Partner", partner);
  const output = stack();

  function offerPartner() {
    partnerField.hidden = !is(OVERSEERS) || Boolean(subjects[subject.value].room);
  }

  function show() {
    const { dataset, room } = subjects[subject.value];
    const query = {
      period: period.value,
      on: on.value,
      dataset,
      partner: room ? null : partner.value.trim(),
    };
    const [path, body] = room ? [roomPath(room, "report"), roomReport] : ["/v1/report", lossReport];
    fill(
      output,
      loading(() => reportCard(path, query, body)),
    );
  }

  offerPartner();
  show();
  const fields = [
    field("Report on", subject),
    field("Period", period),
    field("That includes", on),
    partnerField,
  ];
  return [
    card(null, form(show, h("div.row.fields", fields, submitButton("Show report", "")))),
    output,
  ];
}

async function reportCard(path, query, body) {
  let report;
  try {
    report = (await api(`GET ${path}`, { query })).document;
  } catch (error) {
    if (error.code !== "unknown_partner" || query.partner) throw error;
    return empty("There is nothing to report yet", "Your report starts with your first query.");
  }
  const { name, first, last } = report.period;
  const complete = last < report.time.slice(0, 10);
  const task = new Task();
  const file = (format) => (watch) =>
    apiFile(`GET ${path}`, { query: { ...query, format }, watch });
  const printable = link(
    "Open the printable page",
    address(path, { ...query, format: "html" }),
    ".slim",
    { target: "_blank" },
  );
  return card(
    [
      report.partner ? `${name}, for ${report.partner}` : name,
      h("span.small", `${day(first)} to ${day(last)}${complete ? "" : ", so far"}`),
    ],
    body(report),
    report.disclaimer && small(report.disclaimer),
    h(
      "footer.row.apart",
      printable,
      downloads(task, `report-${first}`, {
        html: file("html"),
        csv: file("csv"),
        json: () => asJson(report),
      }),
    ),
    task.element,
  );
}

function lossReport({ totals, partners, datasets }) {
  const count = (heading, key) => [heading, (each) => number(each[key]), ".number"];
  const byPartner = [
    ["Partner", (each) => each.partner],
    count("Answers", "answers"),
    count("Refusals", "refusals"),
    count("Groups withheld", "segments_withheld"),
    count("Charged, ε", "epsilon_charged"),
  ];
  const events = datasets.flatMap((each) => each.events);
  const byDate = [
    ["Date", (each) => day(each.date), ".whole"],
    ["Event", (each) => each.what, ".rest"],
    ["By", (each) => each.by ?? "–", ".whole"],
  ];
  return [
    figures(
      ["Charged", epsilon(totals.epsilon_charged), "as a plain sum"],
      ["Answers", number(totals.answers), `${number(totals.reused)} reused for free`],
      ["Refusals", number(totals.refusals), `and ${number(totals.failures)} that failed`],
      [
        "Groups shown",
        number(totals.segments_shown),
        `and ${number(totals.segments_withheld)} known to be withheld`,
      ],
    ),
    datasets.flatMap((each) => each.warnings).map((each) => notice("warn", null, each)),
    partners.length > 0 && table("Activity by partner", byPartner, partners),
    events.length > 0 && table("Events", byDate, events),
  ];
}
