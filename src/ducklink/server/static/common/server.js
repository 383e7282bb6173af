// Calls to the server. The API key, if one is needed, is kept for this tab only.

import { byId } from "./dom.js";

const KEY = "ducklink-key";

export class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function call(path, parameters = {}, body = undefined) {
  const key = sessionStorage.getItem(KEY);
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new ServerError("The server cannot be reached. Check that it is running, and try again.");
  });
  if (response.status === 401) {
    if (key !== sessionStorage.getItem(KEY) || (await askForKey())) return call(path, parameters, body);
    throw new ServerError("This server needs its API key. Try again to enter it.", 401);
  }
  // A proxy answers with a page of its own.
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer;
  const status = `${response.status} ${response.statusText}`.trim();
  const guess = `The server or a proxy before it gave no usable answer (${status}). Try again shortly.`;
  throw new ServerError(typeof answer?.detail === "string" ? answer.detail : guess, response.status);
}

let asking = null;

/** Calls that are refused together share one question. */
const askForKey = () => (asking ??= showKeyDialog().finally(() => (asking = null)));

async function showKeyDialog() {
  const dialog = byId("key-dialog");
  byId("key-refused").hidden = !sessionStorage.getItem(KEY);
  byId("key").value = dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue) sessionStorage.setItem(KEY, byId("key").value);
  return Boolean(dialog.returnValue);
}

/** Makes a slow answer give way to a later question: the function returned tells if it is still the last. */
export function turns() {
  let last = 0;
  return () => {
    const own = ++last;
    return () => own === last;
  };
}
