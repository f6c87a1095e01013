// The three charts: risk by session, the heat map, and an interest's curve.

import { h, svg } from "./dom.js";
import { counted, moment, number, risk } from "./format.js";

/** A column for each session, oldest first. Those in `marked` stand on a shaded ground. */
export function riskChart(sessions, marked = []) {
  const step = 100 / Math.max(sessions.length, 25);
  const columns = sessions.toReversed().map((session, index) => {
    const height = Math.max(100 * (session.risk ?? 0), 2);
    const kind = session.ruling === "intruder" ? "mismatch" : session.verdict;
    return svg("g",
      svg("title", `${moment(session.start)}: ${session.verdict}, risk ${risk(session.risk)}`),
      svg(marked.includes(session.session_id) ? "rect.marked" : "rect.ground", { x: `${index * step}%`, width: `${step}%`, height: "100%" }),
      svg(`rect.${kind}`, { x: `${(index + 0.15) * step}%`, y: `${100 - height}%`, width: `${0.7 * step}%`, height: `${height}%`, rx: 2 }));
  });
  const lines = ["0%", "50%", "100%"].map((y) => svg("line", { x2: "100%", y1: y, y2: y }));
  return h("figure.risks",
    h("div.axis", h("span", "1"), h("span", "0.5"), h("span", "0")),
    svg("svg", { role: "img", "aria-label": "The risk of each recent session" }, lines, columns),
    h("figcaption", h("span", moment(sessions.at(-1).start)), h("span", moment(sessions[0].start))));
}

export function heatMap(rows) {
  const most = Math.max(...rows.flatMap((row) => row.hours));
  const site = `${rows[0].tag.split("/")[0]}/`;
  const oneSite = rows.every(({ tag }) => `${tag}/`.startsWith(site)) && rows.length > 1; // Its name would fill every label.
  const label = (tag) => (oneSite ? `/${tag.slice(site.length)}` : tag);
  const hour = (index) => String(index).padStart(2, "0");
  const cell = (tag, count, index) =>
    h(`i.heat${Math.ceil(5 * Math.sqrt(count / most))}`, { title: `${tag}, ${hour(index)}:00: ${counted(count, "pageview")}` });
  const key = [1, 2, 3, 4, 5].map((level) => [level, Math.floor(most * (level / 5) ** 2)])
    .filter(([, top], index, all) => top > (all[index - 1]?.[1] ?? 0));
  return [h("div.heat",
    rows.map(({ tag, hours }) => [h("bdi", { title: tag }, label(tag)), hours.map((count, index) => cell(tag, count, index))]),
    h("span"), [0, 3, 6, 9, 12, 15, 18, 21].map((index) => h("small", hour(index)))),
  h("p.heat-key", h("small", "Pageviews, up to"), [[0, 0], ...key].map(([level, top]) => h("small", h(`i.heat${level}`), number(top))))];
}

/** The logging period, a day to a column: tall when the tag was seen, and low when the user browsed without it. */
export function curve(days, { period, active_days: active }) {
  const columns = (some, height) => some.map((day) => `M${day + 0.12} 10v-${height}h.76v${height}z`).join("");
  const label = `Seen on ${days.length} of ${counted(period, "day")}`;
  return svg("svg.curve", { viewBox: `0 0 ${Math.max(period, 14)} 10`, preserveAspectRatio: "none", role: "img" },
    svg("title", label), svg("path.active", { d: columns(active, 2) }), svg("path.seen", { d: columns(days, 10) }));
}
