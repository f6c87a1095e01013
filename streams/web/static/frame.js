// What surrounds the pages: the top bar, and the form that asks for a token.

import { token } from "./api.js";
import { h, patch } from "./dom.js";
import { moment, number } from "./format.js";
import { tone } from "./parts.js";

const TABS = { findings: "Alerts", users: "Users", status: "Status" };
const HEALTH = { problem: "Needs attention", notice: "Running, with notes", fine: "Running" };

export const [bar, notice, page] = ["bar", "notice", "page"].map((id) => document.getElementById(id));

const brand = () => h("a.brand", { href: "#/findings" }, h("img", { src: "static/icon.svg", alt: "" }), "clickprint");

export function showBar(section, { findings: { open }, reasons: [first], now, settings }, signOut) {
  document.title = `${open ? `(${open}) ` : ""}${TABS[section] ? `${TABS[section]} · ` : ""}clickprint`;
  patch(bar, [
    brand(),
    h("nav", Object.entries(TABS).map(([name, label]) =>
      h("a", { href: `#/${name}`, "aria-current": name === section && "page" }, label, name === "findings" && open > 0 && h("b", number(open))))),
    first && h("a.health", { href: "#/status", title: first.detail }, h(`span.dot.${tone(first.level)}`), HEALTH[first.level]),
    h("time", `${moment(now)} ${settings.timezone}`),
    token.get() && h("button.link", { onclick: signOut }, "Sign out"),
  ]);
}

export function showSignIn(signIn) {
  const submit = (event) => {
    event.preventDefault();
    signIn(event.target.elements.token.value.trim());
  };
  patch(bar, [brand()]);
  patch(page, [h("form.card.token", { onsubmit: submit },
    h("h1", "Sign in"),
    h("label", { for: "token" }, "Your token, with the scope analyst or admin"),
    h("input", { id: "token", type: "password", required: true, autocomplete: "current-password" }),
    h("button.primary", "Continue"))]);
  document.getElementById("token").focus();
}
