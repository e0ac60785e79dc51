// The body of a room's report.

import { day, number } from "../../lib/format.js";
import { figures, small } from "../../ui/parts.js";
import { table } from "../../ui/table.js";

export function roomReport({ totals, parties, events, risk, assurance }) {
  const count = (heading, key) => [heading, (each) => number(each[key]), ".number"];
  const byParty = [
    ["Party", (each) => each.party],
    count("Runs", "runs"),
    count("Stopped", "stopped"),
    count("Refusals", "refusals"),
    count("Uploads", "uploads"),
    count("Figures", "figures"),
  ];
  const byDate = [
    ["Date", (each) => day(each.date), ".whole"],
    ["Event", (each) => each.what, ".rest"],
  ];
  return [
    figures(
      ["Isolation score", `≤ ${number(risk)}`, assurance],
      ["Runs", number(totals.runs), `and ${number(totals.reused)} reused`],
      ["Stopped", number(totals.stopped), "as differencing"],
      ["Figures released", number(totals.figures)],
    ),
    parties.length > 0 && table("Activity by party", byParty, parties),
    events.length ? table("Events", byDate, events) : small("Nothing was decided in these dates."),
  ];
}
