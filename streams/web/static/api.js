// The JSON API. The token is kept for as long as the tab is open.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  clear: () => sessionStorage.removeItem("token"),
};

export async function ask(path, method = "GET", body = undefined) {
  const bytes = String.fromCharCode(...new TextEncoder().encode(token.get() ?? "")); // A header is not Unicode.
  const headers = bytes ? { Authorization: `Bearer ${bytes}` } : {};
  let response, answer;
  try {
    const signal = AbortSignal.timeout(15_000);
    response = await fetch(`v1/${path}`, { method, headers, signal, body: JSON.stringify(body) });
    answer = await response.json();
  } catch {
    throw new Refusal(0, "The service does not answer.");
  }
  if (!response.ok) throw new Refusal(response.status, answer.error ?? `The answer was ${response.status}.`);
  return answer;
}

/** Null in place of a 404. */
export async function askIfThere(path) {
  try {
    return await ask(path);
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

const SELDOM_MS = 60_000;
let last = {};

/** For an answer that is costly to make, and so is not asked for at each refresh. */
export async function askSeldom(path) {
  if (last.path !== path || Date.now() - last.time > SELDOM_MS) last = { path, time: Date.now(), answer: await ask(path) };
  return last.answer;
}

export const userPath = (user, part = "") => `users/-${part}?${new URLSearchParams({ user })}`;
