// Every page, and who has it. The roles are those of the routes that the page calls.

import { answerPage, historyPage } from "../pages/asking/history.js";
import { queryPage } from "../pages/asking/query.js";
import { approvalsPage } from "../pages/oversight/approvals.js";
import { budgetPage } from "../pages/oversight/budget.js";
import { certificatePage, certificatesPage } from "../pages/oversight/certificates.js";
import { logPage } from "../pages/oversight/log.js";
import { reportsPage } from "../pages/oversight/reports.js";
import { riskPage } from "../pages/oversight/risk.js";
import { userPage } from "../pages/oversight/user.js";
import { usersPage } from "../pages/oversight/users.js";
import { agreementPage } from "../pages/room/agreement.js";
import { monitorPage } from "../pages/room/monitor.js";
import { proposalsPage } from "../pages/room/proposals.js";
import { resultPage, resultsPage } from "../pages/room/results.js";
import { runPage } from "../pages/room/run.js";
import { ASKERS, OVERSEERS, PARTIES, STEWARDS } from "./roles.js";

// `needs` is the kind of grant without which a page is left out, and `scope` one that it shows at
// a time. A page that is `under` another is not in the navigation.
const ASKING = { section: "Ask", roles: ASKERS, needs: "dataset" };
const DATASETS = { section: "Govern", roles: OVERSEERS, needs: "dataset" };
const ROOM = { section: "Clean room", roles: PARTIES, needs: "room", scope: "room" };
const IN_ROOM = [...OVERSEERS, ...PARTIES];

const PAGES = [
  {
    ...ASKING,
    name: "query",
    title: "Query",
    draw: queryPage,
    scope: "dataset",
    lead: "See what an answer costs and how close it will be, before anything is spent.",
  },
  {
    ...ASKING,
    name: "history",
    title: "History",
    draw: historyPage,
    lead: "Your answers, and those published to you. Opening one again is free.",
  },
  { ...ASKING, name: "answer", title: "Stored answer", draw: answerPage, under: "history" },
  {
    ...DATASETS,
    name: "budget",
    title: "Budget",
    draw: budgetPage,
    roles: [...OVERSEERS, "analyst"],
    lead: "What is spent and what is left in this period. Queries stop when it runs out.",
  },
  {
    ...DATASETS,
    name: "risk",
    title: "Risk",
    draw: riskPage,
    roles: STEWARDS,
    scope: "dataset",
    lead: "How easily people can be singled out in a raw table, against a limit of 0.09.",
  },
  {
    ...DATASETS,
    name: "approvals",
    title: "Approvals",
    draw: approvalsPage,
    needs: "tables",
    lead: "What waits for the privacy officer, and for the parties of each room.",
  },
  {
    ...DATASETS,
    name: "users",
    title: "Users",
    draw: usersPage,
    roles: STEWARDS,
    needs: "any",
    lead: "Who can sign in, and what each is granted. Whatever is not granted is refused.",
  },
  {
    ...DATASETS,
    name: "user",
    title: "User",
    draw: userPage,
    roles: STEWARDS,
    needs: "any",
    under: "users",
  },
  {
    ...DATASETS,
    name: "certificates",
    title: "Certificates",
    draw: certificatesPage,
    scope: "dataset",
    lead: "Signed statements of whether all of a dataset’s answers keep the risk below 0.09.",
  },
  {
    ...DATASETS,
    name: "certificate",
    title: "Certificate",
    draw: certificatePage,
    under: "certificates",
  },
  {
    ...ROOM,
    name: "agreement",
    title: "Agreement",
    draw: agreementPage,
    roles: IN_ROOM,
    lead: "Nothing runs until every party has approved these terms. Any change voids the approvals.",
  },
  {
    ...ROOM,
    name: "run",
    title: "Run",
    draw: runPage,
    lead: "Figures are exact. Each is checked against all earlier ones before it is released.",
  },
  {
    ...ROOM,
    name: "proposals",
    title: "Proposals",
    draw: proposalsPage,
    lead: "Queries beyond the agreed templates. Each runs only once the other parties accept it.",
  },
  {
    ...ROOM,
    name: "results",
    title: "Results",
    draw: resultsPage,
    lead: "What your party was given. Opening a result again does not count as a run.",
  },
  { ...ROOM, name: "result", title: "Stored result", draw: resultPage, under: "results" },
  {
    ...ROOM,
    name: "monitor",
    title: "Room risk",
    draw: monitorPage,
    roles: IN_ROOM,
    lead: "A clean room is monitored, not proven: its risk is measured, and has no mathematical bound.",
  },
  {
    section: "Records",
    name: "reports",
    title: "Reports",
    draw: reportsPage,
    roles: [...IN_ROOM, "analyst"],
    needs: "tables",
    lead: "What was asked, refused and released, for a regulator or a partner.",
  },
  {
    section: "Records",
    name: "log",
    title: "Log",
    draw: logPage,
    roles: [...IN_ROOM, "analyst"],
    needs: "any",
    lead: "Every request and decision that you may see, signed and in order.",
  },
];

export function pagesFor(role, { datasets, rooms, surveys }) {
  const tables = datasets.length + rooms.length;
  const has = {
    dataset: datasets.length,
    room: rooms.length,
    tables,
    any: tables + surveys.length,
  };
  const pages = PAGES.filter((each) => each.roles.includes(role) && has[each.needs]);
  // An analyst governs nothing, and has the budget beside their queries.
  return pages.map((each) =>
    role === "analyst" && each.section === "Govern" ? { ...each, section: "Ask" } : each,
  );
}

export const homeOf = (role, pages) =>
  pages.find((each) => OVERSEERS.includes(role) && each.name === "budget") ?? pages[0];
