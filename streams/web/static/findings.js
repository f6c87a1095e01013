// Alerts: the list with its filters, bulk rulings and keys, beside the finding that is chosen.

import { link, query } from "./address.js";
import { request, requestOrNull, userPath } from "./api.js";
import { campaignCard } from "./campaign.js";
import { h } from "./dom.js";
import { findingCard } from "./finding.js";
import { ago, capital, number, percent, risk, sum } from "./format.js";
import { PAGE, StableList, choice, pager, search } from "./lists.js";
import { button, empty, findingPill, reasons, subject, tiles } from "./parts.js";
import { ruleInBulk, ruleOnFinding } from "./rulings.js";

const SORTS = { risk: "Riskiest first", updated: "Last changed", created: "Newest first", user: "By user" };
const SEVERITIES = { "": "Any severity", critical: "Critical", high: "High", medium: "Medium", low: "Low" };
const KINDS = { "": "Any kind", takeover: "Takeovers", campaign: "Campaigns", watchlist: "Watchlist" };
const KEYS = { j: "next", k: "back", x: "tick", u: "user", i: "intruder", "/": "search" };

const list = new StableList(".rows", (finding) => finding.id);
const ticked = new Map(); // By id, each finding as it was when it was ticked.
let tickedUnder; // The filters that were set when they were ticked.
let place = 0; // Where in the list the chosen finding was last seen.

export async function findingsPage(view, id) {
  const filters = query({ sort: "risk", ...view.params, limit: PAGE });
  const { total, findings: fresh } = await request(`findings${filters}`);
  if (!id && fresh.length) {
    id = fresh[0].id;
    view.pin(link("findings", id, view.params)); // A newer finding must not slide in under the buttons.
  }
  const whole = fresh.find((one) => one.id === id && one.kind !== "campaign"); // A list gives only some of a campaign's sessions.
  const finding = id && (whole ?? (await requestOrNull(`findings/${encodeURIComponent(id)}`)));
  const profile = finding?.user ? await request(userPath(finding.user)).catch(() => null) : null; // The finding can do without.
  if (!view.isCurrent()) return [];
  if (filters !== tickedUnder) ticked.clear();
  tickedUnder = filters;
  const [held, update] = list.show(view, filters, fresh, ticked.size > 0);
  const findings = held.map((one) => (finding && one.id === id ? { ...finding, gone: one.gone } : one));
  for (const one of ticked.keys()) if (!findings.some((other) => other.id === one)) ticked.delete(one);
  const at = findings.findIndex((one) => one.id === id);
  if (at >= 0) place = at;
  view.keys(keys(view, findings, finding, profile?.sessions ?? []));
  return [
    overview(view.status),
    h("div.triage", { id: "triage" },
      h("section.card.list", { "aria-label": "Findings" },
        tabs(view),
        h("div.filters", search(view, "Search by user, client or address"), choice(view, "sort", "Order", SORTS), choice(view, "severity", "Severity", SEVERITIES),
          choice(view, "kind", "Kind", KINDS)),
        bulk(view, findings),
        h("div.rows", findings.map((one, index) => row(view, one, index === at, index === Math.max(at, 0))),
          !findings.length && h("p.muted.foot", "No findings.")),
        pager(view, total, update),
        h("p.keys", Object.entries(KEYS).map(([key, meaning]) => h("span", h("kbd", key), meaning)))),
      finding ? (finding.kind === "campaign" ? campaignCard : findingCard)(view, finding, profile) : h("section.card", nothing(view, id))),
  ];
}

function keys(view, findings, finding, recent) {
  const move = (step) => () => {
    const at = findings.findIndex((one) => one.id === view.address().argument);
    const next = findings[at < 0 ? Math.min(place + Math.min(step, 0), findings.length - 1) : at + step];
    if (!next) return;
    view.go(link("findings", next.id, view.params));
    document.getElementById(`row ${next.id}`).querySelector("a").focus();
  };
  const shown = (action) => () => finding && finding.id === view.address().argument && action();
  const rule = (ruling) => shown(() => ruleOnFinding(view, finding, recent, ruling, { asks: true }));
  return { j: move(1), k: move(-1), x: shown(() => tick(view, [finding], !ticked.has(finding.id))), u: rule("user"), i: rule("intruder") };
}

function tick(view, findings, on) {
  for (const finding of findings) {
    if (on) ticked.set(finding.id, finding);
    else ticked.delete(finding.id);
  }
  view.refresh();
}

function overview({ findings, sessions, users, settings, last_event: last }) {
  const { match = 0, mismatch = 0 } = sessions.closed;
  const budget = settings.findings_per_day ? `${settings.findings_per_day} a day` : percent(settings.budget);
  return tiles([
    ["Open findings", number(findings.open), `${number(sum(findings.raised))} raised in all`],
    ["Mismatched sessions", number(mismatch), `budget for false ones: ${budget}`],
    ["Sessions judged", number(match + mismatch), `${number(sessions.open)} open now`],
    ["Known users", number(users), last ? `latest event ${ago(last)}` : "no event yet"],
  ]);
}

function tabs(view) {
  const shown = (view.params.status ?? "open") === "open" ? "open" : "resolved";
  const filters = { open: {}, resolved: { status: "resolved", sort: "updated" } };
  return h("div.tabs", Object.entries(filters).map(([name, params]) =>
    h("button", { "aria-pressed": String(name === shown), onclick: () => view.go(link("findings", "", { q: view.params.q, ...params })) }, capital(name))));
}

function bulk(view, findings) {
  const rule = (ruling) => async () => {
    if (!(await ruleInBulk(view, [...ticked.values()], ruling))) return;
    list.release();
    tick(view, [...ticked.values()], false);
  };
  const listed = findings.filter((one) => !one.gone);
  const all = listed.length > 0 && listed.every((one) => ticked.has(one.id));
  return h("div.bulk",
    h("label", h("input", { type: "checkbox", checked: all, onchange: () => tick(view, all ? findings : listed, !all) }),
      ticked.size ? `${ticked.size} ticked` : "Tick all"),
    button("All user", rule("user"), { disabled: !ticked.size }),
    button("All intruder", rule("intruder"), { class: "danger", disabled: !ticked.size }));
}

/** Only one row is a stop for Tab, so that the finding's buttons are a few presses away. */
function row(view, finding, chosen, tabStop) {
  const tabindex = tabStop ? 0 : -1;
  const reveal = () => matchMedia("(width < 960px)").matches && document.querySelector(".list + *").scrollIntoView();
  return h(finding.gone ? "div.row.gone" : "div.row", { id: `row ${finding.id}`, "aria-current": chosen },
    h("input", {
      type: "checkbox", tabindex, checked: ticked.has(finding.id), "aria-label": `Tick ${subject(finding)}`,
      onchange: (event) => tick(view, [finding], event.target.checked),
    }),
    h("a", { href: link("findings", finding.id, view.params), tabindex, onclick: () => void reveal() },
      h("div", h("bdi.name", subject(finding)), findingPill(finding), h("span.figure", risk(finding.risk)), h("time", ago(finding.updated))),
      h("p", finding.summary)));
}

function nothing(view, id) {
  if (id) return empty("There is no such finding", "A resolved one is kept for 30 days, and an erased user's goes at once.");
  const { status, sort, ...filters } = view.params;
  if (Object.keys(filters).length) return empty("No finding matches", "Try other words, or another filter.");
  return [empty(status ? "Nothing is resolved yet" : "Nothing needs a ruling", "This is what the service sees."), reasons(view.status.reasons)];
}
