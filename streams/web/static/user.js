// One user: enrolment, risk, recent sessions, habits and interests.

import { link } from "./address.js";
import { request, requestOrNull, userPath } from "./api.js";
import { curve, heatMap, riskChart } from "./charts.js";
import { h } from "./dom.js";
import { ago, capital, counted, day, duration, moment, number, risk, secondsBetween } from "./format.js";
import { fold } from "./lists.js";
import { bar, button, card, clientName, noSuchUser, pill, statePills, table, tiles } from "./parts.js";
import { sessionRuling } from "./rulings.js";

const MUTES = { "1 hour": "1h", "1 day": "1d", "1 week": "7d" };
const FEW_SESSIONS = 8;
const FEW_TAGS = 5;

export async function userPage(view, user) {
  const profile = await requestOrNull(userPath(user));
  if (!profile) return noSuchUser(user);
  const { sessions, finding, heat_map: heat } = profile;
  const none = (text) => h("p.muted", text);
  return [
    h("div.heading", h("h1", h("bdi", profile.user)), statePills(profile), h("a", { href: link("similar", profile.user) }, "Similar accounts"), muting(view, profile)),
    finding?.status === "open" && h("a.banner", { href: link("findings", finding.id) }, pill(finding.severity), h("span", finding.summary), h("b", "Review")),
    overview(profile),
    h("div.columns",
      card("Risk by session", sessions.length ? `the latest ${sessions.length}` : "", sessions.length ? riskChart(sessions) : none("No session has closed yet.")),
      card("Tag × hour", `pageviews of the recent sessions, ${view.status.settings.timezone}`, heat.length ? heatMap(heat) : none("No recent session."))),
    sessions.length > 0 && card("Recent sessions", "", recent(view, profile)),
    profile.interests.tags.length > 0 && interests(view, profile.interests),
  ];
}

/** Every button stays in its place and does one thing, so a second click cannot undo the first. */
function muting(view, { user, muted_until: until }) {
  const mute = (method, body) => () =>
    view.act(userPath(user, "/mute"), method, body, async () => (await request(userPath(user, "/risk"))).muted_until !== until);
  return h("div.actions",
    h("span.muted", until ? `Muted until ${moment(until)}. Mute for` : "Mute alerts for"),
    h("div.actions", Object.entries(MUTES).map(([label, duration]) => button(label, mute("PUT", { duration }))),
      button("Unmute", mute("DELETE"), { disabled: !until })));
}

function overview({ risk: level, enrolment: { learned, young, established }, held, refused, last_session: last }) {
  return tiles([
    ["Current risk", risk(level), level === null ? "judged from the second session" : "an alert is raised above 0.5"],
    ["History", young ? (learned ? `Young: ${learned} of ${established}` : "None yet") : "Established", bar(learned / established, young ? "info" : "good")],
    ["Sessions learned", number(learned), `${number(held)} held back, ${number(refused)} refused`],
    ["Last session", ago(last), last && moment(last)],
  ]);
}

function recent(view, { user, sessions }) {
  const [shown, more] = fold(view, `sessions ${user}`, sessions, FEW_SESSIONS);
  const rows = shown.map((session) => [
    h("a", { href: link("sessions", session.session_id, { user }) }, moment(session.start)),
    duration(secondsBetween(session.start, session.end)),
    number(session.pageviews),
    clientName(session.client),
    h("bdi.muted", session.tags.join(", ")),
    pill(session.verdict),
    risk(session.risk),
    sessionRuling(view, user, session),
  ]);
  return [table(["Start", "Length", "Pageviews", "Client", "Mostly", "Verdict", "Risk", "Ruling"], rows, shown.map((one) => one.session_id)), more];
}

function interests(view, summary) {
  const [oneTime, ...lasting] = view.status.interests;
  const groups = [...lasting, oneTime].map(({ pattern, name }) => {
    const tags = summary.tags.filter((one) => one.pattern === pattern);
    const [shown, more] = fold(view, `${pattern} ${summary.user}`, tags, FEW_TAGS);
    return tags.length > 0 && h("section",
      h("h3", h("span.pill.info", pattern), capital(name), h("span.muted", counted(tags.length, "tag"))),
      h("div.curves", shown.map(({ tag, days, visits, due }) => [
        h("bdi", { title: tag }, tag),
        curve(days, summary),
        h("span.figure", counted(visits, "visit"), due && h("small", `due ${day(due)}`)),
      ])),
      more);
  });
  return card("Interests", `${day(summary.first_day)} to ${day(summary.last_day)}, a column a day`, h("div.columns.classes", groups));
}
