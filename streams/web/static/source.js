// A client or an address: the accounts that it used, its findings and its sessions.

import { link, query } from "./address.js";
import { request, requestCached } from "./api.js";
import { h } from "./dom.js";
import { ago, counted, moment, number, percent, risk } from "./format.js";
import { PAGE, pager } from "./lists.js";
import { addressName, card, clientName, findingPill, pill, subject, table, userName } from "./parts.js";

const TITLES = { client: "Client ", ip: "Address " };

/** `field` is `client` or `ip`. */
export const sourcePage = (field) => async (view, value) => {
  const [page, ...lists] = await Promise.all([
    requestCached(`sessions${query({ [field]: value, limit: PAGE, offset: view.params.offset })}`), // It reads every kept session.
    ...["open", "resolved"].map((status) => request(`findings${query({ [field]: value, status, sort: "risk", limit: 10 })}`)),
  ]);
  const [open, resolved] = lists;
  const findings = [...open.findings, ...resolved.findings];
  const all = (status, { total }) => h("a", { href: link("findings", "", { status, q: value }) }, `${number(total)} ${status}`);
  const none = (text) => h("p.muted", text);
  return [
    h("div.heading", h("h1", TITLES[field], h("bdi", value)), h("span.muted", "Closed sessions of the last seven days")),
    h("div.columns",
      card("Accounts", page.total_accounts > page.accounts.length ? `the busiest ${page.accounts.length} of ${number(page.total_accounts)}` : "",
        page.accounts.length ? h("div.tall", accounts(page.accounts)) : none("It has used none lately.")),
      card("Findings", [all("open", open), ", ", all("resolved", resolved)], findings.length ? h("div.tall", findingTable(findings)) : none("It is in none."))),
    page.total > 0 && card("Sessions", counted(page.total, "session"), sessions(page.sessions), pager(view, page.total)),
  ];
};

const accounts = (list) =>
  table(["Account", "Sessions", "First", "Last"], list.map((one) => [userName(one.user), number(one.sessions), moment(one.first), moment(one.last)]));

const findingTable = (list) =>
  table(["Account", "Finding", "Risk", "Changed"], list.map((one) =>
    [one.user === null ? subject(one) : userName(one.user), h("a", { href: link("findings", one.id) }, findingPill(one)), risk(one.risk), ago(one.updated)]), list.map((one) => one.id));

const sessions = (list) =>
  table(["Start", "Account", "Client", "Address", "Pageviews", "Verdict", "Risk", "Most like"], list.map((one) => [
    h("a", { href: link("sessions", one.session_id) }, moment(one.start)),
    userName(one.user),
    clientName(one.client),
    [addressName(one.devices[0]?.ip), one.devices.length > 1 && h("small", ` +${one.devices.length - 1}`)],
    number(one.pageviews),
    pill(one.verdict),
    risk(one.risk),
    one.candidates.slice(0, 1).map(({ user, probability }) => [userName(user), ` ${percent(probability)}`]),
  ]), list.map((one) => one.session_id));
