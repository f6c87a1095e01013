// Finding a user.

import { link, query } from "./address.js";
import { request } from "./api.js";
import { h } from "./dom.js";
import { ago, number, risk } from "./format.js";
import { PAGE, StableList, choice, pager, search } from "./lists.js";
import { bar, empty, findingPill, statePills, table, tone, userName } from "./parts.js";

const COLUMNS = ["User", "State", "Risk", "Sessions learned", "Last session", "Latest finding"];
const SORTS = { risk: "Riskiest first", name: "By name", last_session: "Last seen first" };
const STATES = { "": "Any state", compromised: "Compromised", alerted: "Alerted", normal: "Normal", enrolling: "Enrolling" };
const MUTES = { "": "Muted or not", true: "Muted", false: "Not muted" };

const list = new StableList("tbody", (one) => one.user);

export async function usersPage(view) {
  const filters = query({ sort: "risk", ...view.params, limit: PAGE });
  const { total, users: fresh } = await request(`users${filters}`);
  if (!view.isCurrent()) return [];
  const [users, update] = list.show(view, filters, fresh);
  const { sort, ...narrowing } = view.params;
  return [
    h("div.heading", { id: "user filters" },
      h("h1", "Users"),
      search(view, "Search by name"),
      choice(view, "sort", "Order", SORTS),
      choice(view, "state", "State", STATES),
      choice(view, "muted", "Mutes", MUTES)),
    h("section.card.flush",
      users.length
        ? table(COLUMNS, users.map(cells), users.map((one) => one.user))
        : empty(Object.keys(narrowing).length ? "Nobody matches" : "No users yet", "A user is listed from their first pageview."),
      pager(view, total, update)),
  ];
}

function cells(account) {
  const { user, state, risk: level, enrolment, finding, last_session: last } = account;
  return [
    userName(user),
    statePills(account),
    h("div.meter", bar(level ?? 0, state === "normal" ? "info" : tone(state)), h("span.figure", risk(level))),
    number(enrolment.learned),
    ago(last),
    finding && h("a", { href: link("findings", finding.id) }, findingPill(finding)),
  ];
}
