// The address holds all that is needed to show a page again: `#/SECTION/ARGUMENT?FILTERS`.

export function readAddress() {
  const [path, ...query] = location.hash.split("?");
  const [, section = "", ...rest] = path.split("/");
  const params = Object.fromEntries(new URLSearchParams(query.join("?")));
  try {
    return { section, argument: decodeURIComponent(rest.join("/")), params };
  } catch {
    return { section, argument: rest.join("/"), params };
  }
}

/** `?a=1`, without the parameters that are empty. */
export function query(params) {
  const text = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return text && `?${text}`;
}

export const link = (section, argument = "", params = {}) =>
  `#/${section}${argument && `/${encodeURIComponent(argument)}`}${query(params)}`;
