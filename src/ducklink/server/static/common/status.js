// Waiting, results and errors, shown where the user is looking.

import { button, byId, html, isNarrow, show } from "./dom.js";

const SHOWN_MS = 7000;
const PATIENCE_MS = 300;

const status = byId("status");
let timer;

/** `kind` is "done", "waiting" or "failed". `action` is a button to go with the message. */
export function say(message, { kind = "done", action = null } = {}) {
  const content = html("p", { class: `message ${kind}` }, html("span", {}, message), action);
  if (kind === "failed") content.append(button("Dismiss", hush));
  placeStatus();
  show(status, content);
  clearTimeout(timer);
  if (kind === "done") timer = setTimeout(hush, SHOWN_MS);
  return content;
}

export const hush = () => show(status);

/** Above the decision buttons if the user is in the panel, and otherwise at the foot of the window. */
export function placeStatus() {
  const panel = byId("panel");
  const inPanel = panel.checkVisibility() && (isNarrow() || panel.contains(document.activeElement));
  const place = byId(inPanel ? "panel-status" : "window-status");
  if (status.parentNode !== place) place.append(status);
}

/** Show `doing` if the work takes a while. */
export async function waitFor(doing, work) {
  let shown;
  const patience = setTimeout(() => (shown = say(doing, { kind: "waiting" })), PATIENCE_MS);
  try {
    return await work;
  } finally {
    clearTimeout(patience);
    shown?.remove();
  }
}

export const sayFailure = (error) => say(error.message, { kind: "failed" });

/** Fill `place` with what `load` gives. Meanwhile it shows `doing`, and after an error offers to try again. */
export async function loadInto(place, doing, load) {
  const waiting = html("p", { class: "message waiting" }, doing);
  show(place, waiting);
  const content = await load().catch((error) =>
    html(
      "p",
      { class: "message failed", role: "alert" },
      html("span", {}, error.message),
      button("Try again", () => loadInto(place, doing, load)),
    ),
  );
  // Otherwise something newer has taken the place.
  if (waiting.parentNode === place) show(place, content);
}

/** A list that loads `step` items at a time, with `load(offset, limit)`, for as long as there are more. */
export function pagedList(list, load, { step, total = Infinity }) {
  const foot = html("div");
  const offer = () => {
    const left = total - list.children.length;
    const label = Number.isFinite(left) ? `Show more (${left.toLocaleString("en")} left)` : "Show more";
    return left > 0 && button(label, more);
  };
  const more = () =>
    loadInto(foot, "Loading…", async () => {
      const items = await load(list.children.length, step + 1);
      list.append(...items.slice(0, step));
      if (!list.children.length) return html("p", { class: "quiet" }, "Nothing found.");
      return items.length > step && offer();
    });
  list.children.length ? show(foot, offer()) : more();
  return [list, foot];
}
