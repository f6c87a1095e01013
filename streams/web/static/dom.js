// Elements are built from nodes and never parsed from text, so whatever a user's name or URL holds stays text.

/** `h("a.button.primary", {href}, "Open")`. The attributes are optional. False and null leave a thing out. */
export const h = (name, ...rest) => build((tag) => document.createElement(tag), name, rest);
export const svg = (name, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), name, rest);

const HANDLERS = ["onchange", "onclick", "oninput", "onsubmit"];
const given = (value) => value !== false && value !== null && value !== undefined;

function build(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(key)) element[key] = value;
    else if (given(value)) element.setAttribute(key, value);
  }
  element.append(...rest.flat(Infinity).filter(given));
  return element;
}

/**
 * Give `parent` these children, changing only what differs, so that focus, scroll and selection outlast a refresh.
 * An element with an id is only ever matched with the one that has that id, so a row never turns into another's.
 */
export function patch(parent, children) {
  const wanted = children.flat(Infinity).filter(given);
  const byId = new Map([...parent.children].filter((old) => old.id).map((old) => [old.id, old]));
  const others = [...parent.childNodes].filter((old) => !old.id);
  const nodes = wanted.map((fresh) => {
    const old = fresh.id ? byId.get(fresh.id) : others.shift();
    if (old?.nodeName !== fresh.nodeName) return fresh;
    if (old instanceof Element) patchElement(old, fresh);
    else if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  });
  const kept = new Set(nodes);
  for (const old of [...parent.childNodes]) if (!kept.has(old)) old.remove();
  nodes.forEach((node, index) => node === parent.childNodes[index] || parent.insertBefore(node, parent.childNodes[index] ?? null));
}

function patchElement(old, fresh) {
  const { value, checked } = fresh;
  if (old instanceof HTMLDetailsElement) fresh.open = old.open; // That is for the reader to say.
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
  if (old.matches("input, select") && old !== document.activeElement) old.value = value;
  if (old.matches("[type=checkbox]")) old.checked = checked;
}
