// The pieces that several pages share.

import { h, svg } from "./dom.js";
import { capital } from "./format.js";

const TONES = {
  critical: "grave", high: "bad", medium: "warn", low: "plain",
  mismatch: "bad", match: "good", enrolling: "info", identified: "good",
  alerted: "bad", compromised: "grave", normal: "good",
  intruder: "grave", user: "good",
  problem: "bad", notice: "warn", fine: "good",
};
const RULINGS = { user: "It was the user", intruder: "It was an intruder" };

export const tone = (word) => TONES[word] ?? "plain";
export const pill = (word) => h(`span.pill.${tone(word)}`, RULINGS[word] ?? capital(word));

export const findingLink = (id) => `#/findings/${id}`;
export const userLink = (user) => `#/users/${encodeURIComponent(user)}`;
export const userName = (user) => h("a.name", { href: userLink(user) }, h("bdi", user));

export const card = (title, note, ...body) => h("section.card", h("header", h("h2", title), h("span.muted", note)), body);
export const empty = (title, ...text) => h("div.empty", h("strong", title), h("p", text));
export const facts = (rows) => h("dl.facts", rows.map(([name, value]) => [h("dt", name), h("dd", value ?? "–")]));

export const tiles = (rows) =>
  h("div.tiles", rows.map(([name, value, note]) => h("div.card.tile", h("span.muted", name), h("b", value), h("small", note))));

export const table = (columns, rows) =>
  h("div.scroll", h("table",
    h("thead", h("tr", columns.map((column) => h("th", column)))),
    h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell)))))));

export const bar = (share, colour = "info") =>
  svg(`svg.bar.${colour}`, { "aria-hidden": true }, svg("rect", { width: `${100 * Math.min(share, 1)}%`, height: "100%", rx: 3 }));

/** Rows of a label, a share from 0 to 1, the figure to print, and perhaps a tone. */
export const bars = (rows) =>
  h("div.bars", rows.map(([label, share, figure, colour]) => [h("span", label), bar(share, colour), h("span.figure", figure)]));

export const reasons = (list) =>
  h("ul.reasons", list.map(({ level, detail }) => h("li", h(`span.dot.${tone(level)}`, { title: level }), h("span", detail))));

/** The two feedback buttons. Ruling for an intruder removes traces for good, so it is confirmed. */
export function rulingButtons(view, subject, labels = RULINGS) {
  const rule = (ruling) => view.act("feedback", "POST", { ...subject, ruling });
  const warning = "Remove this browsing from the user's history and interests? This cannot be undone.";
  return h("div.actions",
    h("button", { onclick: () => rule("user"), title: "Learn this browsing as the user's own" }, labels.user),
    h("button.danger", { onclick: () => confirm(warning) && rule("intruder"), title: "Remove it from the user's history" }, labels.intruder));
}
