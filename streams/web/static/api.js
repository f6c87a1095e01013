// The JSON API. The token is kept for as long as the tab is open.

export class ApiError extends Error {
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

/** The answer to a request under `v1/`. Throws ApiError, whose status is 0 if there was no answer. */
export async function request(path, method = "GET", body = undefined) {
  const bytes = String.fromCharCode(...new TextEncoder().encode(token.get() ?? "")); // A header is not Unicode.
  const headers = bytes ? { Authorization: `Bearer ${bytes}` } : {};
  let response, answer;
  try {
    const signal = AbortSignal.timeout(15_000);
    response = await fetch(`v1/${path}`, { method, headers, signal, body: JSON.stringify(body) });
    answer = await response.json();
  } catch {
    throw new ApiError(0, "The service does not answer.");
  }
  if (!response.ok) throw new ApiError(response.status, answer.error ?? `The answer was ${response.status}.`);
  return answer;
}

/** Null in place of a 404. */
export async function requestOrNull(path) {
  try {
    return await request(path);
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

const CACHED_MS = 60_000;
let last = {};

/** For an answer that is costly to make, and so is not asked for at each refresh. */
export async function requestCached(path) {
  if (last.path !== path || Date.now() - last.time > CACHED_MS) last = { path, time: Date.now(), answer: await request(path) };
  return last.answer;
}

export const userPath = (user, part = "") => `users/-${part}?${new URLSearchParams({ user })}`;
