// The page as a whole: its header, its three views and its keys.

import { byId } from "./common/dom.js";
import { call } from "./common/server.js";
import { hush, sayFailure, waitFor } from "./common/status.js";
import { download, undo } from "./decisions/actions.js";
import { decisions } from "./decisions/store.js";
import { closePanel, leavePanel } from "./panel/panel.js";
import { connect } from "./setup.js";
import { drawDecided } from "./views/decided.js";
import { learn } from "./views/learning.js";
import { enterReview, leaveReview, restartReview } from "./views/review.js";
import { linkedText, linkOrLinkSelection, relink, showText } from "./views/text.js";

const VIEWS = ["text", "review", "decisions"];

/** Null until the server has answered, which may take its key. */
let setup = null;
let view = null;
const scrolled = new Map();

/** The address names the view, so that Back and reload keep to it. */
function showView() {
  const next = VIEWS.find((name) => location.hash === `#/${name}`) ?? "text";
  if (next === view) return;
  scrolled.set(view, scrollY);
  leaveReview();
  closePanel();
  document.body.dataset.view = view = next;
  for (const name of VIEWS) {
    byId(`${name}-view`).hidden = name !== view;
    byId(`${name}-tab`).setAttribute("aria-current", name === view && "page");
  }
  if (view === "review" && setup) enterReview();
  redraw();
  scrollTo(0, scrolled.get(view) ?? 0);
}

function redraw() {
  byId("decision-count").textContent = decisions.count || "";
  byId("undo").disabled = !decisions.canUndo;
  byId("download").disabled = !decisions.documents.length;
  if (view === "decisions" && setup) drawDecided(setup.corrections, goToDecision);
}

function goToDecision(text, span) {
  history.pushState(null, "", "#/text");
  showView();
  return showText(text, span);
}

async function start() {
  setup = await waitFor("Connecting…", connect());
  if (setup.review && !location.hash && !byId("text").value) history.replaceState(null, "", "#/review");
  if (view === "review") enterReview();
  showView();
  redraw();
  await relink();
}

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.altKey || event.isComposing) return;
  const isTyping = event.target.matches('textarea, input:not([type="checkbox"])');
  const isCommand = event.ctrlKey || event.metaKey;
  // The key's place counts where its letter is not a Latin one, or its digit needs Shift.
  const byPlace = event.code.startsWith("Digit") || event.key > "~";
  const key = byPlace && event.key !== "/" ? event.code.replace(/^(Key|Digit)/, "") : event.key.toUpperCase();
  let action;
  if (key === "ESCAPE") action = isTyping && view === "review" ? () => byId("panel").focus() : leavePanel;
  else if (isCommand && key === "ENTER" && view === "text") action = linkOrLinkSelection;
  else if (isTyping) return;
  else if (isCommand) action = key === "Z" && !event.shiftKey && undo;
  else action = pressing(key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
}

/** A key works only while the control that shows it is there. */
function pressing(key) {
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (one) => one.getAttribute("aria-keyshortcuts") === key && one.checkVisibility(),
  );
  return control && (() => (control.matches("input") ? control.focus() : control.click()));
}

function onLearnt() {
  restartReview();
  return relink();
}

byId("undo").addEventListener("click", undo);
byId("download").addEventListener("click", download);
byId("learn").addEventListener("click", () => learn([linkedText()].filter(Boolean), onLearnt));
byId("enter-key").addEventListener("click", start);
decisions.addEventListener("change", redraw);
addEventListener("hashchange", () => {
  hush();
  showView();
  if (!setup) start();
});
addEventListener("keydown", onKey);
// Another tab may have decided meanwhile. If the server is away, the next action will say so.
addEventListener("focus", () => decisions.refresh().catch(() => {}));
addEventListener("unhandledrejection", ({ reason }) => sayFailure(reason));

showView();
// Without the key, /health does not name the linker. The key is asked for when it is first needed.
const needsKey = await call("/health").then(
  ({ name }) => !name,
  () => false,
);
byId("enter-key").hidden = !needsKey;
if (!needsKey || view !== "text") start();
