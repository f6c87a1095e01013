// Picks the page from the address, and keeps it fresh. A page is a function from the API's answers to elements.

import { ask, token } from "./api.js";
import { h, patch } from "./dom.js";
import { findingsPage } from "./findings.js";
import { moment, number, setClock } from "./format.js";
import { tone } from "./parts.js";
import { statusPage } from "./status.js";
import { userPage } from "./user.js";
import { usersPage } from "./users.js";

const REFRESH_MS = 2000;
const SECTIONS = {
  findings: ["Alerts", findingsPage],
  users: ["Users", (view, user) => (user ? userPage(view, user) : usersPage(view))],
  status: ["Status", statusPage],
};
const HEALTH = { problem: "Needs attention", notice: "Running, with notes", fine: "Running" };

const [bar, notice, page] = ["bar", "notice", "page"].map((id) => document.getElementById(id));
let turn = 0;
let timer;
let failedAct = "";

function route() {
  const [, section, ...rest] = location.hash.split("/");
  return Object.hasOwn(SECTIONS, section) ? [section, decodeURIComponent(rest.join("/"))] : ["findings", ""];
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const current = () => mine === turn; // A later refresh takes over from this one.
  try {
    const [section, argument] = route();
    const status = await ask("status");
    if (!current()) return;
    setClock(status);
    showBar(section, status);
    const pin = (hash) => current() && history.replaceState(null, "", hash);
    const content = await SECTIONS[section][1]({ status, refresh, act, go, pin }, argument);
    if (!current()) return;
    patch(page, content);
    notice.textContent = failedAct;
  } catch (error) {
    if (!current()) return;
    if (error.status === 401) return askForToken();
    bar.querySelector(".health")?.remove();
    notice.textContent = `${error.message} What is shown may be out of date.`;
  }
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

/** Send an order. On Kafka it takes effect a moment after it is accepted. */
async function act(path, method, body) {
  try {
    await ask(path, method, body);
    failedAct = "";
  } catch (error) {
    failedAct = `That was not done. ${error.message}`;
  }
  await refresh();
  setTimeout(refresh, 400);
}

function go(hash) {
  history.pushState(null, "", hash);
  refresh();
}

function signIn(value) {
  if (value) token.set(value);
  else token.clear();
  refresh();
}

const brand = () => h("a.brand", { href: "#/findings" }, h("img", { src: "static/icon.svg", alt: "" }), "clickprint");

function showBar(section, { findings: { open }, reasons: [first], now, settings }) {
  document.title = `${open ? `(${open}) ` : ""}${SECTIONS[section][0]} · clickprint`;
  patch(bar, [
    brand(),
    h("nav", Object.entries(SECTIONS).map(([name, [label]]) =>
      h("a", { href: `#/${name}`, "aria-current": name === section && "page" }, label, name === "findings" && open > 0 && h("b", number(open))))),
    h("a.health", { href: "#/status", title: first.detail }, h(`span.dot.${tone(first.level)}`), HEALTH[first.level]),
    h("time", `${moment(now)} ${settings.timezone}`),
    token.get() && h("button.link", { onclick: () => signIn(null) }, "Sign out"),
  ]);
}

function askForToken() {
  const submit = (event) => {
    event.preventDefault();
    signIn(event.target.elements.token.value.trim());
  };
  if (token.get()) notice.textContent = "That token is wrong.";
  token.clear();
  patch(bar, [brand()]);
  patch(page, [h("form.card.token", { onsubmit: submit },
    h("h1", "Sign in"),
    h("label", { for: "token" }, "The token that this service was started with"),
    h("input", { id: "token", type: "password", required: true, autocomplete: "current-password" }),
    h("button.primary", "Continue"))]);
  document.getElementById("token").focus();
}

addEventListener("hashchange", () => {
  failedAct = "";
  scrollTo(0, 0);
  refresh();
});
addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
