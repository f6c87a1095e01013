// The service: why nothing has fired, and what became of the input at each stage.

import { h } from "./dom.js";
import { ago, capital, counted, duration, moment, number, percent, sum } from "./format.js";
import { bars, card, facts, reasons, tone } from "./parts.js";

export function statusPage({ status }) {
  const { events, sessions, findings, settings } = status;
  const rulings = findings.rulings;
  return [
    h("div.heading", h("h1", "Status"), h("span.muted", "Counts are of all workers, since the store was made")),
    card(findings.open ? "How the service is doing" : "Why has nothing fired?", "", reasons(status.reasons)),
    h("div.columns.three",
      card("Events", counted(events.accepted + sum(events.skipped) + sum(events.rejected), "event"), shares([
        ["Accepted", events.accepted, "good"],
        ...Object.entries(events.skipped).map(([why, count]) => [`Skipped: ${why}`, count, "plain"]),
        ...Object.entries(events.rejected).map(([why, count]) => [`Rejected: ${why}`, count, "bad"]),
      ]), refusals(status.refused_requests)),
      card("Sessions", `${number(sessions.open)} open`, shares(named(sessions.closed, ["enrolling", "match", "mismatch", "identified", "unknown"]))),
      card("Findings", `${number(findings.open)} open`, shares([
        ...named(findings.raised, ["critical", "high", "medium", "low"]),
        ["Ruled: user", rulings.user ?? 0, "good"],
        ["Ruled: intruder", rulings.intruder ?? 0, "grave"],
      ]))),
    h("div.columns",
      card("Interests by class", "pairs of a user and a tag", shares(status.interests.map(({ pattern, name, tags }) => [`${pattern} ${name}`, tags]))),
      card("Clocks and settings", "", facts([
        ["Last event", ago(status.last_event)],
        ["Event time", status.event_time && `${moment(status.event_time)} ${settings.timezone}`],
        ["Input", settings.topic ? `HTTP, and the topic ${settings.topic}` : "HTTP"],
        ["Sessions", `a gap of ${duration(settings.gap)}, and ${duration(settings.grace)} of grace`],
        ["Method", settings.method],
        ["Budget", settings.findings_per_day ? `${settings.findings_per_day} findings a day` : `${percent(settings.budget)} of claimed sessions`],
        ["Delivery", settings.shadow ? "none: shadow mode" : settings.webhook ? "webhook" : "no webhook"],
      ]))),
  ];
}

function refusals(counts) {
  const parts = Object.entries(counts).map(([code, count]) => `${number(count)} with status ${code}`);
  return parts.length > 0 && h("small.aside", `Requests refused whole, lately: ${parts.join(", ")}.`);
}

const named = (counts, names) => names.map((name) => [capital(name), counts[name] ?? 0, tone(name)]);

function shares(rows) {
  const most = Math.max(1, ...rows.map(([, count]) => count));
  return bars(rows.map(([label, count, colour]) => [label, count / most, number(count), colour]));
}
