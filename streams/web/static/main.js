// Picks the page from the address, and keeps it fresh. A page is a function from the API's answers to elements.

import { send, warn, warning } from "./actions.js";
import { link, readAddress } from "./address.js";
import { request, token } from "./api.js";
import { h, patch } from "./dom.js";
import { findingsPage } from "./findings.js";
import { setClock } from "./format.js";
import { bar, notice, page, showBar, showSignIn } from "./frame.js";
import { empty } from "./parts.js";
import { sessionPage } from "./session.js";
import { similarPage } from "./similar.js";
import { sourcePage } from "./source.js";
import { statusPage } from "./status.js";
import { userPage } from "./user.js";
import { usersPage } from "./users.js";

const REFRESH_MS = 2000;
const TYPING_MS = 150;
const MANY_USERS = 100_000; // The worker takes seconds to index so many, so it is asked to before anybody waits.
const PAGES = {
  findings: findingsPage,
  users: (view, user) => (user ? userPage(view, user) : usersPage(view)),
  similar: similarPage,
  sessions: sessionPage,
  clients: sourcePage("client"),
  addresses: sourcePage("ip"),
  status: statusPage,
};

let generation = 0; // Counts refreshes and changes of address, so that a late answer is ignored.
let timer;
let prepared;
let shown = null; // The address of what is on the screen. No action is sent while the window has another.
let keys = {};

function address() {
  const read = readAddress();
  return Object.hasOwn(PAGES, read.section) ? read : { section: "findings", argument: "", params: {} };
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++generation;
  const isCurrent = () => mine === generation; // A later refresh takes over from this one.
  const { section, argument, params } = address();
  try {
    const status = await request("status");
    if (!isCurrent()) return;
    setClock(status);
    if (status.users > MANY_USERS) prepared ??= request("users?limit=1").catch(() => null);
    showBar(section, status, () => signIn(null));
    let pageKeys = {};
    const pin = (hash) => isCurrent() && history.replaceState(null, "", hash);
    const view = { status, params, address, isCurrent, refresh, act, warn, go, filter, pin, keys: (some) => (pageKeys = some) };
    const content = await PAGES[section](view, argument);
    const message = await warning();
    if (!isCurrent()) return;
    show(content, pageKeys, location.hash);
    notice.textContent = message;
  } catch (error) {
    if (!isCurrent()) return;
    if (error.status === 401 || (error.status === 403 && token.get())) return askForToken(error);
    if (error.status !== 400) bar.querySelector(".health")?.remove();
    const stale = shown === location.hash;
    if (!stale) show([h("section.card", empty("This page could not be loaded", "It is tried again every two seconds."))], {}, null);
    notice.textContent = stale ? `${error.message} What is shown may be out of date.` : error.message;
  }
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

function show(content, pageKeys, hash) {
  patch(page, content);
  [keys, shown] = [pageKeys, hash];
  page.removeAttribute("aria-busy");
}

/** Send an action, and give its answer. On Kafka it may take effect a moment after it is accepted. */
async function act(path, method, body, isDone) {
  if (shown !== location.hash) return;
  const answer = await send(path, method, body, isDone);
  if (shown !== location.hash) warn(null);
  refresh();
  setTimeout(refresh, 400);
  return answer;
}

/** The address has changed: what was said of the last page no longer holds, and its buttons stop working. */
function moved(delay = 0) {
  generation++;
  warn(null);
  notice.textContent = "";
  page.setAttribute("aria-busy", true);
  clearTimeout(timer);
  timer = setTimeout(refresh, delay);
}

function go(hash) {
  history.pushState(null, "", hash);
  moved();
}

/** Change some of the list's parameters. It starts from its first page and its first finding, unless told otherwise. */
function filter(changes) {
  const { section, argument, params } = address();
  history.replaceState(null, "", link(section, section === "findings" ? "" : argument, { ...params, offset: 0, ...changes }));
  document.querySelector(".rows")?.scrollTo(0, 0);
  moved("q" in changes ? TYPING_MS : 0);
}

function signIn(value) {
  if (value) token.set(value);
  else token.clear();
  refresh();
}

function askForToken(error) {
  notice.textContent = !token.get() ? "" : error.status === 401 ? "That token is wrong." : error.message;
  token.clear();
  show([], {}, null);
  showSignIn(signIn);
}

function pressed(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input:not([type=checkbox])")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.id === "search")) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  const action = { "/": () => document.getElementById("search")?.focus(), ...keys }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

document.getElementById("skip").onclick = () =>
  (page.querySelector(".finding button:enabled") ?? page.querySelector("a, button:enabled, input"))?.focus();
addEventListener("keydown", pressed);
addEventListener("hashchange", () => {
  if (!(shown?.startsWith("#/findings/") && location.hash.startsWith("#/findings/"))) scrollTo(0, 0);
  moved();
});
addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
