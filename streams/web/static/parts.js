// The pieces that several pages share.

import { link } from "./address.js";
import { h, svg } from "./dom.js";
import { capital, clock, percent, sum } from "./format.js";

const TONES = {
  critical: "grave", high: "bad", medium: "warn", low: "plain",
  mismatch: "bad", match: "good", enrolling: "info", identified: "good",
  alerted: "bad", compromised: "grave", normal: "good",
  intruder: "grave", user: "good",
  problem: "bad", notice: "warn", fine: "good",
};
export const RULINGS = { user: "It was the user", intruder: "It was an intruder" };

export const tone = (word) => TONES[word] ?? "plain";
export const pill = (word) => h(`span.pill.${tone(word)}`, RULINGS[word] ?? capital(word));

export const findingPill = (finding) => pill(finding.status === "open" ? finding.severity : finding.status);

export const userName = (user) =>
  user === null ? h("span.muted", "Anonymous") : h("a.name", { href: link("users", user) }, h("bdi", user));
export const clientName = (client) => client && h("a", { href: link("clients", client) }, h("code", h("bdi", client)));
export const addressName = (ip) => ip && h("a", { href: link("addresses", ip) }, h("code", h("bdi", ip)));

/** A button that gives an order. The second click of a double click is ignored, whatever is under the pointer by then. */
export const button = (label, action, attributes = {}) =>
  h("button", { ...attributes, onclick: (event) => event.detail > 1 || action() }, label);

export const card = (title, note, ...body) => h("section.card", h("header", h("h2", title), h("span.muted", note)), body);
export const empty = (title, ...text) => h("div.empty", h("strong", title), h("p", text));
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
    const names = kind === "earlier" ? [] : values; // Those are session ids, which the chart shows better.
    const untold = names.filter((value) => typeof value === "string" && !detail.includes(value));
    return h("li",
      h("strong", capital(kind.replaceAll("_", " "))),
      h("div", h("p", `${capital(detail)}.`), untold.length > 0 && h("small", "Also ", h("bdi", untold.join(", ")))),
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
