// Sending an analyst's orders, one at a time, and saying truthfully what became of one that failed.

import { ask } from "./api.js";

let busy = false;
let failure = null; // A sentence, and perhaps a check of whether the order took effect after all.

/** Gives the answer, or nothing. `isDone` asks the service whether the order has taken effect. */
export async function send(path, method, body, isDone) {
  if (busy) return;
  [busy, failure] = [true, null];
  try {
    return await ask(path, method, body);
  } catch (error) {
    const refused = error.status >= 400 && error.status < 500; // After any other failure, it may have been saved.
    failure = refused
      ? { sentence: `That was not done. ${error.message}` }
      : { sentence: `${error.message} That may yet take effect, and this notice goes if it does.`, isDone };
  } finally {
    busy = false;
  }
}

export function warn(sentence) {
  failure = sentence ? { sentence } : null;
}

/** What there is to say about the last order. */
export async function warning() {
  const checked = failure;
  if ((await checked?.isDone?.().catch(() => false)) && failure === checked) failure = null;
  return failure?.sentence ?? "";
}
