// The pieces that several pages share.

import { link } from "./address.js";
import { h, svg } from "./dom.js";
import { ago, capital, clock, counted, moment, number, percent, risk, sum } from "./format.js";

const TONES = {
  critical: "grave", high: "bad", medium: "warn", low: "plain",
  mismatch: "bad", match: "good", enrolling: "info", identified: "good",
  alerted: "bad", compromised: "grave", normal: "good",
  intruder: "grave", user: "good",
  problem: "bad", notice: "warn", fine: "good",
};
export const RULINGS = { user: "It was the user", intruder: "It was an intruder" };

const EVIDENCE = {
  user_agent: "Browser", dormant: "Timing", haste: "Timing", earlier: "Earlier sessions", guarded: "Guarded page",
  travel: "Impossible travel", intruder_client: "Known intruder", intruder_behaviour: "Known intruder",
  strangers: "New devices", newcomers: "New network", script: "Same pages", rapid: "Pace", in_turn: "In turn",
};
const WITH_IDS = ["earlier", "campaign"]; // The kinds of evidence whose values are ids, and not for reading.

export const tone = (word) => TONES[word] ?? "plain";
export const pill = (word) => h(`span.pill.${tone(word)}`, RULINGS[word] ?? capital(word));

export const findingPill = (finding) => pill(finding.status === "open" ? finding.severity : finding.status);

/** A finding's severity, status and age, and any `others`. */
export function findingPills(finding, ...others) {
  const open = finding.status === "open";
  const [lead] = finding.flagged;
  return h("div.pills",
    pill(finding.severity),
    !open && pill(finding.status),
    others,
    !finding.published && finding.status !== "merged" && h("span.pill.plain", "Not sent: muted or shadow mode"),
    h("span.muted", `Risk ${risk(finding.risk)} · raised ${ago(finding.created)}`, !open && lead.ruled_at && ` · ${ruled(lead)}`));
}

export const ruled = (session) => `ruled by ${session.ruled_by}, ${moment(session.ruled_at)}`;

/** Whom a finding is about, as text. */
export const subject = (finding) => finding.user ?? `Campaign of ${number(finding.accounts.length)}`;

export const youngPill = ({ learned: count, young }, label = "Young account") =>
  young && count > 0 && h("span.pill.info", { title: `${counted(count, "session")} learned, so it is judged mostly by its devices and against other users` }, label);

export const statePills = (account) => h("div.pills", pill(account.state), youngPill(account.enrolment, "Young"), account.muted_until && pill("muted"));

export const userName = (user) =>
  user === null ? h("span.muted", "Anonymous") : h("a.name", { href: link("users", user) }, h("bdi", user));
export const clientName = (client) => client && h("a", { href: link("clients", client) }, h("code", h("bdi", client)));
export const addressName = (ip) => ip && h("a", { href: link("addresses", ip) }, h("code", h("bdi", ip)));

/** A button for an action. The second click of a double click is ignored, whatever is under the pointer by then. */
export const button = (label, action, attributes = {}) =>
  h("button", { ...attributes, onclick: (event) => event.detail > 1 || action() }, label);

export const card = (title, note, ...body) => h("section.card", h("header", h("h2", title), h("span.muted", note)), body);
export const empty = (title, ...text) => h("div.empty", h("strong", title), h("p", text));
export const noSuchUser = (user) => [h("section.card", empty("There is no such user", "Nothing is stored about ", h("bdi", user), "."))];
export const facts = (rows) => h("dl.facts", rows.map(([name, value]) => [h("dt", name), h("dd", value ?? "–")]));

export const tiles = (rows) =>
  h("div.tiles", rows.map(([name, value, note]) => h("div.card.tile", h("span.muted", name), h("b", value), h("small", note))));

/** `keys` keep each row's element with its subject when the rows change. */
export const table = (columns, rows, keys = []) =>
  h("div.scroll", h("table",
    h("thead", h("tr", columns.map((column) => h("th", column)))),
    h("tbody", rows.map((row, index) => h("tr", { id: keys[index] && `row ${keys[index]}` }, row.map((cell) => h("td", cell)))))));

export const bar = (share, colour = "info") =>
  svg(`svg.bar.${colour}`, { "aria-hidden": true }, svg("rect", { width: `${100 * Math.min(share, 1)}%`, height: "100%", rx: 3 }));

/** Rows of a label, a share from 0 to 1, the figure to print, and perhaps a tone. */
export const bars = (rows) =>
  h("div.bars", rows.map(([label, share, figure, colour]) => [h("span", label), bar(share, colour), h("span.figure", figure)]));

export const reasons = (list) =>
  h("ul.reasons", list.map(({ level, detail }) => h("li", h(`span.dot.${tone(level)}`, { title: level }), h("span", detail))));

/** A session's addresses and browsers, with those that are new to the user marked. */
export const devices = (list) =>
  h("ul.devices", list.map((device) => h("li",
    h("div.pills", addressName(device.ip), device.new && h("span.pill.bad", "New to the user"),
      list.length > 1 && h("small", `${clock(device.start)} to ${clock(device.end)}`)),
    device.user_agent && h("small", device.user_agent))));

export function evidence(items) {
  if (!items.length) return h("p.muted", "No single thing stands out.");
  const most = Math.max(...items.map((item) => Math.abs(item.weight))) || 1;
  return h("ul.evidence", items.map(({ kind, weight, detail, values = [] }) => {
    const names = WITH_IDS.includes(kind) ? [] : values;
    const untold = names.filter((value) => typeof value === "string" && !detail.includes(value));
    return h("li",
      h("strong", EVIDENCE[kind] ?? capital(kind.replaceAll("_", " "))),
      h("div", h("p", `${capital(detail)}. `, kind === "campaign" && h("a", { href: link("findings", values[0]) }, "Open the campaign")),
        untold.length > 0 && h("small", "Also ", h("bdi", untold.join(", ")))),
      bar(Math.abs(weight) / most, weight > 0 ? "bad" : "good"),
      h("span.figure", { title: "Weight" }, weight.toFixed(1)));
  }));
}

export function resemblance(candidates) {
  const rest = Math.max(0, 1 - sum(candidates.map((one) => one.probability)));
  return bars([
    ...candidates.map(({ user, probability }) => [userName(user), probability, percent(probability)]),
    [h("span.muted", "Anyone else"), rest, percent(rest), "plain"],
  ]);
}
