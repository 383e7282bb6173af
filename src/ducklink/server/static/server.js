// Calls to the server. The API key, if one is needed, is kept for this tab only.

import { byId } from "./dom.js";

const KEY = "ducklink-key";

export async function call(path, parameters = {}, body = undefined) {
  const key = sessionStorage.getItem(KEY);
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
  });
  if (response.status === 401 && (await askForKey())) return call(path, parameters, body);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

async function askForKey() {
  const dialog = byId("key-dialog");
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue) sessionStorage.setItem(KEY, byId("key").value);
  return Boolean(dialog.returnValue);
}
