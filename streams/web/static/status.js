// The service: why nothing has fired, and what became of the input at each stage.

import { h } from "./dom.js";
import { ago, capital, counted, duration, moment, number, percent, secondsBetween, sum } from "./format.js";
import { bars, card, facts, reasons, tone } from "./parts.js";

export function statusPage({ status }) {
  const { events, sessions, findings, settings, polled_pages: polled } = status;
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
    h("div.columns.three",
      card("Model", settings.method, model(status)),
      card("Interests by class", "pairs of a user and a tag", shares(status.interests.map(({ pattern, name, tags }) => [`${pattern} ${name}`, tags]))),
      card("Clocks and settings", "", facts([
        ["Last event", ago(status.last_event)],
        ["Event time", status.event_time && `${moment(status.event_time)} ${settings.timezone}`],
        ["Input", settings.topic ? `HTTP, and the topic ${settings.topic}` : "HTTP"],
        ["Sessions", `a gap of ${duration(settings.gap)}, and ${duration(settings.grace)} of grace`],
        ["Budget", settings.findings_per_day ? `${settings.findings_per_day} findings a day` : `${percent(settings.budget)} of claimed sessions`],
        ["Delivery", settings.shadow ? "none: shadow mode" : settings.webhook ? "webhook" : "no webhook"],
      ]))),
    polled.length > 0 && card("Background polling", "Steady requests for these neither start nor extend a session", h("div.pills.tall", polled.map((page) => h("code", h("bdi", page))))),
  ];
}

function model({ model: fit, event_time: now, settings }) {
  if (!fit) return h("p.muted", "This worker is loading it.");
  if (settings.method !== "ensemble") return h("p.muted", "This method has no weights to fit, so its accuracy is not measured here.");
  if (!fit.fitted) return h("p.muted", "It has the shipped weights. Once enough claimed sessions have closed, it fits its own and measures them.");
  return [
    facts([
      ["Fitted", `${duration(Math.max(0, secondsBetween(fit.fitted, now ?? fit.fitted)))} ago in event time, on ${counted(fit.sessions, "session")}`],
      ["Named", `${percent(fit.top1)} of sessions had their user first`],
      ["Caught", `${percent(fit.caught)} of false claims in one session, at 1% false alerts`],
    ]),
    h("small.aside", `Measured on ${counted(fit.tested, "later session")} of this deployment.`),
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
