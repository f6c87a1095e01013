// Finding a user.

import { ask } from "./api.js";
import { h } from "./dom.js";
import { ago, counted, number, risk } from "./format.js";
import { bar, empty, findingLink, pill, table, tone, userName } from "./parts.js";

let search = "";

export async function usersPage(view) {
  const { total, users } = await ask(`users?${new URLSearchParams({ q: search })}`);
  const type = (event) => {
    search = event.target.value;
    view.refresh();
  };
  const columns = ["User", "State", "Risk", "Sessions learned", "Last session", "Latest finding"];
  return [
    h("div.heading",
      h("h1", "Users"),
      h("span.muted", users.length < total ? `The first ${users.length} of ${number(total)}` : counted(total, "user")),
      h("input", { type: "search", value: search, placeholder: "Search by name", "aria-label": "Search by name", oninput: type })),
    h("section.card.flush", users.length
      ? table(columns, users.map(cells))
      : empty(search ? "Nobody has that name" : "No users yet", "A user is listed once their first session has closed.")),
  ];
}

function cells({ user, state, risk: level, enrolment, finding, last_session: last, muted_until: muted }) {
  return [
    userName(user),
    h("div.pills", pill(state), muted && pill("muted")),
    h("div.meter", bar(level ?? 0, state === "normal" ? "info" : tone(state)), h("span.figure", risk(level))),
    state === "enrolling" ? `${enrolment.learned} of ${enrolment.needed}` : number(enrolment.learned),
    ago(last),
    finding && h("a", { href: findingLink(finding.id) }, pill(finding.status === "open" ? finding.severity : finding.status)),
  ];
}
