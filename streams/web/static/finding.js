// One finding: its most suspicious session in full, then every session with its own facts.

import { link } from "./address.js";
import { riskChart } from "./charts.js";
import { h } from "./dom.js";
import { counted, number, risk, span } from "./format.js";
import { addressName, clientName, devices, evidence, facts, findingPills, pill, resemblance, ruled, userName, youngPill } from "./parts.js";
import { findingRuling, flaggedRuling } from "./rulings.js";

const KINDS = { takeover: "Possible takeover of ", watchlist: "Watchlist sighting of " };

/** `profile` is the user's, if it could be had. */
export function findingCard(view, finding, profile) {
  const recent = profile?.sessions ?? [];
  const [lead] = finding.flagged;
  const several = finding.flagged.length > 1;
  return h("article.card.finding", { id: finding.id },
    h("header",
      h("div",
        h("h1", KINDS[finding.kind], userName(finding.user)),
        findingPills(finding,
          finding.status === "open" && finding.provisional && h("span.pill.info", "Early alert: the session is still open"),
          profile && youngPill(profile.enrolment))),
      finding.campaign ? h("a", { href: link("findings", finding.campaign) }, "Rule on it in its campaign") : findingRuling(view, finding, recent)),
    h("p.summary", finding.summary),
    h("div.columns",
      h("section", h("h2", several ? "Evidence of the most suspicious session" : "Evidence"), evidence(finding.evidence)),
      h("section",
        h("h2", "Follow up"),
        facts([
          ["When", when(finding, lead)],
          ["Client", clientName(lead.client)],
          ["From", lead.devices.length ? devices(lead.devices) : null],
        ]),
        finding.candidates.length > 0 && [h("h2", "Whom it resembles"), resemblance(finding.candidates)])),
    several && h("section",
      h("h2", `Its ${number(finding.flagged.length)} sessions, the riskiest first`, h("span.muted", span(finding))),
      // Not in the API's order, in which a ruling moves a session.
      h("ul.flagged", finding.flagged.toSorted((a, b) => b.risk - a.risk || a.start.localeCompare(b.start)).map((session) => flagged(view, finding, recent, session)))),
    recent.length > 0 && h("section",
      h("h2", "Risk of the account's recent sessions", h("a", { href: link("users", finding.user) }, "Open the profile")),
      riskChart(recent, finding.sessions)));
}

const when = (finding, session) =>
  session.provisional ? span(session) : h("a", { href: link("sessions", session.session_id, { user: finding.user }) }, span(session));

function flagged(view, finding, recent, session) {
  const [device, ...others] = session.devices;
  return h("li", { id: `session ${session.session_id}` },
    h("div.pills",
      when(finding, session),
      clientName(session.client),
      addressName(device?.ip),
      others.length > 0 && h("small", `and ${counted(others.length, "other device")}`),
      h("span.muted", `Risk ${risk(session.risk)}`),
      session.provisional && h("span.pill.info", "Still open"),
      session.ruling && pill(session.ruling)),
    flaggedRuling(view, finding, recent, session),
    session.summary
      ? h("details", h("summary", session.summary), evidence(session.evidence), devices(session.devices), session.ruled_at && h("small", ruled(session)))
      : h("small", "Its evidence was not kept."));
}
