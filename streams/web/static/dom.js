// Elements are built from nodes and never parsed from text, so whatever a user's name or URL holds stays text.

/** `h("a.button.primary", {href}, "Open")`. The attributes are optional. False and null leave a thing out. */
export const h = (name, ...rest) => build((tag) => document.createElement(tag), name, rest);
export const svg = (name, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), name, rest);

const HANDLERS = ["onclick", "oninput", "onsubmit"];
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

/** Give `parent` these children, changing only what differs, so that focus, scroll and selection outlast a refresh. */
export function patch(parent, children) {
  const wanted = children.flat(Infinity).filter(given);
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) old.replaceWith(fresh);
    else if (old instanceof Element) patchElement(old, fresh);
    else if (old.data !== fresh.data) old.data = fresh.data;
  });
}

function patchElement(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
}
