// Sending an analyst's actions (rulings and mutes) one at a time, and saying what became of one that failed.

import { request } from "./api.js";

let busy = false;
let failure = null; // A message, and perhaps a check of whether the action took effect after all.

/** Gives the answer, or nothing. `isDone` asks the service whether the action has taken effect. */
export async function send(path, method, body, isDone) {
  if (busy) return;
  [busy, failure] = [true, null];
  try {
    return await request(path, method, body);
  } catch (error) {
    const refused = error.status >= 400 && error.status < 500; // After any other failure, it may have been saved.
    failure = refused
      ? { message: `That was not done. ${error.message}` }
      : { message: `${error.message} That may yet take effect, and this notice goes if it does.`, isDone };
  } finally {
    busy = false;
  }
}

export function warn(message) {
  failure = message ? { message } : null;
}

/** What there is to say about the last action. */
export async function warning() {
  const checked = failure;
  if ((await checked?.isDone?.().catch(() => false)) && failure === checked) failure = null;
  return failure?.message ?? "";
}
