// The accounts that may be the same person's as one user's.

import { link } from "./address.js";
import { requestOrNull, requestCached, userPath } from "./api.js";
import { h } from "./dom.js";
import { ago, number, percent } from "./format.js";
import { bar, card, empty, findingPill, noSuchUser, statePills, table, userName } from "./parts.js";

const COLUMNS = ["Account", "Same person", "State", "Sessions learned", "Last session", "Latest finding"];

export async function similarPage(view, user) {
  const own = await requestOrNull(userPath(user, "/risk"));
  if (!own || own.state === "unknown") return noSuchUser(user);
  const { similar } = await requestCached(userPath(user, "/similar"));
  const accounts = await Promise.all(similar.map(async (one) => ({ ...one, ...(await requestOrNull(userPath(one.user, "/risk"))) })));
  const known = accounts.filter((one) => one.state !== "unknown");
  const note = own.enrolment.young ? "This account is young, so there is little to go by." : "By how each account browses, and on which devices.";
  return [
    h("div.heading", h("h1", "Accounts similar to ", userName(own.user)), statePills(own)),
    known.length
      ? card(known[0].probability < 0.5 ? "None is likely, and these come nearest" : "The likeliest first", note, table(COLUMNS, known.map(cells), known.map((one) => one.user)))
      : h("section.card", empty("No account is similar", own.enrolment.learned ? "No other account browses like this one." : "None of its sessions has been learned yet.")),
  ];
}

const cells = (account) => [
  userName(account.user),
  h("div.meter", bar(account.probability), h("span.figure", percent(account.probability))),
  statePills(account),
  number(account.enrolment.learned),
  ago(account.last_session),
  account.finding && h("a", { href: link("findings", account.finding.id) }, findingPill(account.finding)),
];
