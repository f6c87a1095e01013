// Alerts: the list, and one finding with its evidence.

import { ask, askIfThere, userPath } from "./api.js";
import { riskChart } from "./charts.js";
import { h } from "./dom.js";
import { ago, capital, clock, moment, number, percent, risk, sum } from "./format.js";
import { bar, bars, empty, facts, findingLink, pill, reasons, rulingButtons, tiles, userLink, userName } from "./parts.js";

const PAGE = 100;
const KINDS = { takeover: "Possible takeover of ", watchlist: "Watchlist sighting of " };

let shelf = "open";
let limit = PAGE;

export async function findingsPage(view, id) {
  const { findings } = await ask(`findings?status=${shelf}&limit=${limit}`);
  if (!id && findings.length) {
    id = findings[0].id;
    view.pin(findingLink(id)); // A newer finding must not slide in under the buttons.
  }
  const finding = id && (findings.find((one) => one.id === id) ?? (await askIfThere(`findings/${encodeURIComponent(id)}`)));
  const profile = finding && (await askIfThere(userPath(finding.user)));
  return [
    overview(view.status),
    h("div.triage",
      h("section.card.list", tabs(view), h("div.rows", findings.map((one) => row(one, one.id === id)), more(view, findings))),
      finding ? detail(view, finding, profile) : h("section.card", nothing(view, id))),
  ];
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
  const show = (name) => {
    [shelf, limit] = [name, PAGE];
    view.go("#/findings");
  };
  return h("div.tabs", ["open", "resolved"].map((name) =>
    h("button", { "aria-pressed": String(name === shelf), onclick: () => show(name) }, capital(name))));
}

function more(view, findings) {
  if (!findings.length) return h("p.muted.foot", `No ${shelf} findings.`);
  if (findings.length < limit) return null;
  if (limit > PAGE) return h("p.muted.foot", `Only the latest ${number(limit)} are listed.`);
  const widen = () => {
    limit = 10 * PAGE;
    view.refresh();
  };
  return h("p.foot", h("button", { onclick: widen }, "Show more"));
}

function row(finding, current) {
  return h("a.row", { href: findingLink(finding.id), "aria-current": current },
    h("div", h("bdi.name", finding.user), pill(finding.status === "open" ? finding.severity : finding.status), h("time", ago(finding.updated))),
    h("p", finding.summary));
}

function nothing(view, id) {
  if (id) return empty("There is no such finding", "A resolved one is kept for 30 days, and an erased user's goes at once.");
  return [empty(shelf === "open" ? "Nothing needs a ruling" : "Nothing is resolved yet", "This is what the service sees."), reasons(view.status.reasons)];
}

function detail(view, finding, profile) {
  const open = finding.status === "open";
  const sameDay = moment(finding.start).split(",")[0] === moment(finding.end).split(",")[0];
  return h("article.card.finding", { id: finding.id },
    h("header",
      h("div",
        h("h1", KINDS[finding.kind], userName(finding.user)),
        h("div.pills",
          pill(finding.severity),
          !open && pill(finding.status),
          open && finding.provisional && h("span.pill.info", "Early alert: the session is still open"),
          !finding.published && h("span.pill.plain", "Not sent: muted or shadow mode"),
          h("span.muted", `Risk ${risk(finding.risk)} · raised ${ago(finding.created)}`))),
      finding.status !== "intruder" && rulingButtons(view, { finding_id: finding.id })),
    h("p.summary", finding.summary),
    h("div.columns",
      h("section", h("h2", "Evidence"), evidence(finding.evidence)),
      h("section",
        h("h2", "Follow up"),
        facts([
          ["When", `${moment(finding.start)} to ${(sameDay ? clock : moment)(finding.end)}`],
          ["Sessions", number(finding.sessions.length)],
          ["Client", finding.client && h("code", finding.client)],
          ["Address", finding.ip && h("code", finding.ip)],
          ["User agent", finding.user_agent && h("small", finding.user_agent)],
        ]),
        finding.candidates.length > 0 && [h("h2", "Whom it resembles"), resemblance(finding.candidates)])),
    profile?.sessions.length > 0 && h("section",
      h("h2", "Risk of the account's recent sessions", h("a", { href: userLink(finding.user) }, "Open the profile")),
      riskChart(profile.sessions, finding.sessions)));
}

function evidence(items) {
  if (!items.length) return h("p.muted", "No single thing stands out.");
  const most = Math.max(...items.map((item) => Math.abs(item.weight))) || 1;
  return h("ul.evidence", items.map(({ kind, weight, detail, values = [] }) => {
    const names = kind === "earlier" ? [] : values; // Those are session ids, which the chart shows better.
    const untold = names.filter((value) => typeof value === "string" && !detail.includes(value));
    return h("li",
      h("strong", capital(kind.replaceAll("_", " "))),
      h("div", h("p", `${capital(detail)}.`), untold.length > 0 && h("small", "Also ", h("bdi", untold.join(", ")))),
      bar(Math.abs(weight) / most, weight > 0 ? "bad" : "good"),
      h("span.figure", { title: "Weight" }, weight.toFixed(1)));
  }));
}

function resemblance(candidates) {
  const rest = Math.max(0, 1 - sum(candidates.map((one) => one.probability)));
  return bars([
    ...candidates.map(({ user, probability }) => [userName(user), probability, percent(probability)]),
    [h("span.muted", "Anyone else"), rest, percent(rest), "plain"],
  ]);
}
