// What the lists share: filters and pages that live in the address, and rows that keep still under the pointer.

import { h } from "./dom.js";
import { number } from "./format.js";

export const PAGE = 50;

export const search = (view, label) =>
  h("input", {
    id: "search", type: "search", value: view.params.q, placeholder: label, "aria-label": label,
    oninput: (event) => view.filter({ q: event.target.value }),
  });

/** `options` maps each value of the parameter to its label. The first is the default. */
export const choice = (view, name, label, options) =>
  h("select", { "aria-label": label, onchange: (event) => view.filter({ [name]: event.target.value }) },
    Object.entries(options).map(([value, text]) => h("option", { value, selected: value === view.params[name] && "" }, text)));

export function pager(view, total, note = null) {
  const first = Number(view.params.offset ?? 0);
  const turn = (label, offset, possible) =>
    h("button", { disabled: !possible, onclick: () => view.filter({ offset }) }, label);
  const shown = first < total ? `${number(first + 1)}–${number(Math.min(first + PAGE, total))}` : "0";
  return h("div.pager",
    h("span.muted", `${shown} of ${number(total)}`),
    h("span", note),
    turn("Previous", Math.max(0, Math.min(first - PAGE, total - 1 - ((total - 1) % PAGE))), first > 0),
    turn("Next", first + PAGE, first + PAGE < total));
}

const unfolded = new Set();

/** The first few of a list, and a button that shows the rest. */
export function fold(view, key, items, few) {
  if (unfolded.has(key) || items.length <= few) return [items, null];
  const unfold = () => {
    unfolded.add(key);
    view.refresh();
  };
  return [items.slice(0, few), h("button.link", { onclick: unfold }, `Show all ${number(items.length)}`)];
}

/** A list that keeps its rows and their order while someone may be about to press one. */
export class StableList {
  #query;
  #items = [];

  /** `selector` finds the list's element, and `keyOf` an item's identity. */
  constructor(selector, keyOf) {
    Object.assign(this, { selector, keyOf });
  }

  /** The items to show, where one that has left the list is `gone`; and a button, if the order is being held. */
  show(view, query, fresh, hold = false) {
    const pointed = document.querySelector(`${this.selector}:hover`) || matchMedia("(hover: none)").matches;
    const held = query === this.#query && this.#items.length > 0 && (hold || pointed);
    const latest = new Map(fresh.map((item) => [this.keyOf(item), item]));
    this.#items = held ? this.#items.map((item) => latest.get(this.keyOf(item)) ?? { ...item, gone: true }) : fresh;
    this.#query = query;
    const update = () => {
      this.release();
      view.refresh();
    };
    const behind = this.#items.length !== fresh.length || this.#items.some((item, index) => item !== fresh[index]);
    return [this.#items, behind && h("button.link", { onclick: update }, "Update")];
  }

  release() {
    this.#query = undefined;
  }
}
