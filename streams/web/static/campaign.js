// A campaign: why its sessions look like one attacker's, where they came from, and the accounts that they entered.

import { link } from "./address.js";
import { h } from "./dom.js";
import { counted, duration, moment, number, secondsBetween, span } from "./format.js";
import { fold } from "./lists.js";
import { addressName, clientName, evidence, facts, findingPills, pill, userName } from "./parts.js";
import { findingRuling, flaggedRuling } from "./rulings.js";

const FEW_SESSIONS = 30;
const FEW_SOURCES = 3;

export function campaignCard(view, finding) {
  const sessions = finding.flagged.toSorted((a, b) => a.start.localeCompare(b.start));
  const [shown, more] = fold(view, finding.id, sessions, FEW_SESSIONS);
  const seen = sessions.flatMap((one) => one.devices);
  const pace = secondsBetween(finding.start, finding.end) / (sessions.length - 1);
  return h("article.card.finding", { id: finding.id },
    h("header",
      h("div", h("h1", `A campaign across ${counted(finding.accounts.length, "account")}`), findingPills(finding)),
      findingRuling(view, finding, [])),
    h("p.summary", finding.summary),
    h("div.columns",
      h("section", h("h2", "Evidence"), evidence(finding.evidence)),
      h("section",
        h("h2", "Follow up"),
        facts([
          ["When", span(finding)],
          ["Pace", sessions.length > 1 ? `an account every ${duration(pace)}` : null],
          ["Client", commonest(sessions.map((one) => one.client), clientName)],
          ["From", commonest(seen.map((one) => one.ip), addressName)],
          ["Browser", commonest(seen.map((one) => one.user_agent), (text) => h("small", text), 1)],
        ]))),
    h("section",
      h("h2", "Its accounts, in the order in which they were entered"),
      h("ul.flagged.members", shown.map((session) => member(view, finding, session))),
      more,
      h("details.names", h("summary", "All the names, to copy"),
        h("textarea", { readonly: "", rows: 6, "aria-label": "The accounts' names" }, finding.accounts.join("\n")))));
}

/** The few values that occur most often, and how many others there are. */
function commonest(values, show, few = FEW_SOURCES) {
  const groups = [...Map.groupBy(values.filter(Boolean), (value) => value)].sort((a, b) => b[1].length - a[1].length);
  if (!groups.length) return null;
  if (groups.length > few && groups[0][1].length === 1) return "another for each account";
  return h("div.pills", groups.slice(0, few).map(([value]) => show(value)), groups.length > few && h("small", `and ${number(groups.length - few)} more`));
}

function member(view, finding, session) {
  const { session_id: id, user } = session;
  return h("li", { id: `session ${id}` },
    h("div.pills",
      userName(user),
      h("a", { href: link("sessions", id, { user }) }, moment(session.start)),
      clientName(session.client),
      addressName(session.devices[0]?.ip),
      session.ruling && pill(session.ruling)),
    flaggedRuling(view, finding, [], session));
}
