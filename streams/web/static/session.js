// One closed session, claimed or anonymous.

import { link } from "./address.js";
import { requestOrNull, userPath } from "./api.js";
import { h } from "./dom.js";
import { number, risk, span } from "./format.js";
import { card, clientName, devices, empty, evidence, facts, pill, resemblance, userName } from "./parts.js";
import { sessionRuling } from "./rulings.js";

/** After seven days, what the profile of the address's `user` says of a session is all that is left. */
export async function sessionPage(view, id) {
  const logged = await requestOrNull(`sessions/${encodeURIComponent(id)}`);
  const user = logged ? logged.user : view.params.user;
  const profile = user && (await requestOrNull(userPath(user)));
  const summary = profile?.sessions.find((one) => one.session_id === id);
  const session = logged ?? summary;
  if (!session) return [h("section.card", empty("There is no such session", "One can be looked up once it closes, for up to seven days."))];
  const finding = profile?.finding?.sessions.includes(id) && profile.finding;
  return [
    h("div.heading", { id }, h("h1", user ? ["A session of ", userName(user)] : "An anonymous session"), pill(session.verdict), summary && sessionRuling(view, user, summary)),
    finding && h("a.banner", { href: link("findings", finding.id) }, h("span", `This session is part of a ${finding.kind === "campaign" ? "campaign" : "finding"}.`), h("b", "Review")),
    h("div.columns",
      card("Facts", "", facts([
        ["When", span(session)],
        ["Pageviews", number(session.pageviews)],
        ["Risk", session.verdict === "enrolling" ? "Not judged: the account had no history yet" : risk(session.risk)],
        ["Mostly", summary?.tags.length ? h("bdi", summary.tags.join(", ")) : null],
        ["Client", clientName(session.client)],
        ["From", session.devices?.length ? devices(session.devices) : null],
        ...(session.continues ? [["Continues", h("a", { href: link("sessions", session.continues, { user }) }, "an earlier session")]] : []),
        ...(session.preceded_by ? [["Before the login", h("a", { href: link("sessions", session.preceded_by) }, "an anonymous session, judged with this one")]] : []),
        ["Id", h("code", id)],
      ])),
      card("Whom it resembles", "", logged ? resemblance(logged.candidates) : h("p.muted", "This is kept for seven days, and not for sessions that were replayed."))),
    logged?.evidence.length > 0 && card("Evidence", "", evidence(logged.evidence)),
  ];
}
