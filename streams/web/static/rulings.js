// Ruling on findings and sessions. Each ruling says what the analyst saw, so that it is refused if that has changed.

import { request, userPath } from "./api.js";
import { h } from "./dom.js";
import { counted, moment, secondsBetween } from "./format.js";
import { RULINGS, button, pill, subject } from "./parts.js";

const SHORT = { user: "User", intruder: "Intruder" };
const NAMED = 10;
const SUMMARY_SECONDS = 16 * 86_400; // An account keeps its sessions for this long, even past those that its profile lists.
const TITLES = { user: "Learn this browsing as the user's own", intruder: "Remove it from the user's history" };

const ON_MANY = {
  user: "Their sessions will be learned as the users' own.",
  intruder: "Their sessions will leave the users' histories, and the recent ones their interests. This cannot be undone.",
};
const TRUSTED = "If none was an intruder's, this client or network will raise no campaign for 90 days.";

const some = (names) => names.slice(0, NAMED).join(", ") + (names.length > NAMED ? ` and ${names.length - NAMED} more` : "");
const whose = (ruling, user) => (ruling === "user" ? `${user}'s own` : `an intruder's, in the account of ${user}`);

/** What a ruling will do. `kept` are the sessions of the user's profile, which say what can still leave the interests. */
function consequences(ruling, sessions, kept) {
  if (ruling === "user") return "It will be learned as the user's.";
  const stays = (one) => {
    const summary = kept.find((other) => other.session_id === one.session_id);
    return summary ? !summary.in_interests : kept.length > 0 && secondsBetween(one.end, kept[0].end) > SUMMARY_SECONDS;
  };
  const old = sessions.filter(stays).length;
  return [
    sessions.some((one) => one.ruling === "user") && "This overrules an earlier ruling that it was the user.",
    old === sessions.length ? "It will leave the user's history, but is too old to leave their interests." : "It will leave the user's history and interests.",
    old > 0 && old < sessions.length && `${counted(old, "session")} will stay in the interests, being too old.`,
    "This cannot be undone.",
  ].filter(Boolean).join(" ");
}

/** Buttons for the rulings that are still possible. `user` can be corrected, and `intruder` is final. */
function buttons(present, labels, rule) {
  const one = (ruling, label, possible) =>
    button(label, () => rule(ruling), { class: ruling === "intruder" && "danger", title: TITLES[ruling], disabled: !possible });
  return h("div.actions", one("user", labels.user, !present), one("intruder", labels.intruder, present !== "intruder"));
}

/** Rule on the given sessions of a finding, or else on all that wait for a ruling. Only `intruder` asks first, unless `asks`. */
export function ruleOnFinding(view, finding, kept, ruling, { sessions, asks } = {}) {
  const waiting = finding.flagged.filter((one) => !one.ruling);
  const covered = sessions ?? (waiting.length ? waiting : finding.flagged);
  const clients = [...new Set(covered.map((one) => one.client).filter(Boolean))];
  const what = `${counted(covered.length, "session")}${clients.length ? ` from ${clients.slice(0, NAMED).join(", ")}` : ""}`;
  const effect = finding.kind === "watchlist" ? "This only closes the finding." : consequences(ruling, covered, kept);
  const users = [...new Set(covered.map((one) => one.user))];
  const question = users.length > 1
    ? `Rule "${RULINGS[ruling]}" on ${counted(users.length, "account")}: ${some(users)}? ${ON_MANY[ruling]} ${ruling === "user" ? TRUSTED : ""}`
    : `Rule ${what} ${whose(ruling, users[0])}? ${effect}`;
  const mixed = clients.length > 1 || users.length > 1; // One of them may well be an owner's.
  if ((asks || mixed || ruling === "intruder") && !confirm(question.trim())) return;
  const ids = covered.map((one) => one.session_id);
  const isDone = async () =>
    (await request(`findings/${finding.id}`)).flagged.every((one) => !ids.includes(one.session_id) || one.ruling === ruling);
  const body = { ruling, finding_id: finding.id, revision: finding.revision, session_ids: sessions && ids };
  view.act("feedback", "POST", body, isDone);
}

export const findingRuling = (view, finding, kept) =>
  buttons(finding.status in RULINGS && finding.status, RULINGS, (ruling) => ruleOnFinding(view, finding, kept, ruling));

export const flaggedRuling = (view, finding, kept, session) =>
  buttons(session.ruling, SHORT, (ruling) => ruleOnFinding(view, finding, kept, ruling, { sessions: [session] }));

/** For a session of a user's profile, whether or not it raised a finding. */
export function sessionRuling(view, user, session) {
  const { session_id: id, ruling: present } = session;
  const rule = (ruling) => {
    const question = `Rule the session of ${moment(session.start)} ${whose(ruling, user)}? ${consequences(ruling, [session], [session])}`;
    const isDone = async () => (await request(userPath(user))).sessions.some((one) => one.session_id === id && one.ruling === ruling);
    if (ruling === "user" || confirm(question)) view.act("feedback", "POST", { ruling, user, session_id: id, overrule: Boolean(present) }, isDone);
  };
  return h("div.actions", buttons(present, SHORT, rule), present && pill(present));
}

/** Rule on several findings. Gives false if the analyst thought better of it. */
export async function ruleInBulk(view, findings, ruling) {
  const users = findings.map(subject);
  if (!confirm(`Rule "${RULINGS[ruling]}" on ${counted(findings.length, "finding")}, of ${some(users)}? ${ON_MANY[ruling]}`)) return false;
  const rulings = findings.map(({ id, revision }) => ({ ruling, finding_id: id, revision }));
  const isDone = async () => (await Promise.all(findings.map(({ id }) => request(`findings/${id}`)))).every((one) => one.status in RULINGS);
  const answer = await view.act("feedback/bulk", "POST", { rulings }, isDone);
  const refused = (answer?.results ?? []).flatMap(({ error }, index) => (error ? [`${users[index]}: ${error}`] : []));
  if (refused.length) view.warn(`${refused.length} of ${counted(findings.length, "ruling")} not made. ${refused.slice(0, 3).join(" ")}`);
  return true;
}
