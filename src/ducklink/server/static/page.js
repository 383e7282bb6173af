// What the page does: link a text, explain a mention, and keep the user's corrections.

import { byId, html, pressable, show } from "./dom.js";
import { Draft } from "./draft.js";
import { boxView, mentionView, portraitView } from "./panel.js";
import { drawGraph, highlight } from "./picture.js";
import { call } from "./server.js";

const DOUBTFUL = 0.6;
const MOST_DRAWN = 40;
const HINT = byId("panel").firstElementChild;

/** By text, so that corrections outlast a change of text. */
const drafts = new Map();
let draft = null;
let current = null;
let unsaved = false;

/** Makes a slow answer give way to a later question: the function returned tells if it is still the last. */
function turns() {
  let last = 0;
  return () => {
    const own = ++last;
    return () => own === last;
  };
}
const [textTurn, panelTurn, graphTurn] = [turns(), turns(), turns()];

function say(message, failed = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("failed", failed);
}

async function linkText() {
  const [text, isLast] = [byId("text").value.toWellFormed(), textTurn()];
  const { mentions } = await call("/link", {}, { text });
  if (!isLast()) return;
  // A text that has corrections keeps them.
  if (!drafts.get(text)?.isLabelled) drafts.set(text, new Draft(text, mentions));
  [draft, current] = [drafts.get(text), null];
  clearPanel();
  redraw();
  const count = draft.mentions.length;
  say(
    count
      ? `${count} ${count > 1 ? "links" : "link"}. Select any other words to link them.`
      : "No links. Select words to link them.",
  );
  if (!byId("served").textContent) await describeServer();
}

/** What is selected in the linked text or else in the text box, in UTF-16 offsets. */
function selection() {
  const [reading, box, chosen] = [byId("reading"), byId("text"), getSelection()];
  const range = chosen.rangeCount && !chosen.isCollapsed && chosen.getRangeAt(0);
  if (!range || !reading.contains(range.commonAncestorContainer)) {
    return { text: box.value.toWellFormed(), from: box.selectionStart, to: box.selectionEnd };
  }
  const before = new Range();
  before.setStart(reading, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const from = before.toString().length;
  return { text: draft.text, from, to: from + range.toString().length };
}

async function linkSelection() {
  const { text, from, to } = selection();
  if (!text.slice(from, to).trim()) return say("Select some words first.", true);
  if (draft?.text !== text) await linkText();
  if (draft?.text !== text) return;
  const [span, isLast] = [draft.spanBetween(from, to), panelTurn()];
  const explanation = await call("/explain", span, { text });
  if (!isLast()) return;
  current =
    draft.mentions.find(({ start, end }) => start === span.start && end === span.end) ?? explanation.link;
  draft.put(current);
  redraw();
  showMention(explanation);
}

async function openMention(mention) {
  current = mention;
  markCurrent();
  const isLast = panelTurn();
  const explanation = await call(
    "/explain",
    { start: mention.start, end: mention.end },
    { text: draft.text },
  );
  if (isLast()) showMention(explanation);
}

function showMention(explanation) {
  const mention = current;
  const choose = (entity) => {
    Object.assign(mention, { entity: entity?.id ?? null, name: entity?.name ?? null, checked: true });
    corrected(`“${mention.text}” is now ${entity?.name ?? "marked as not in the KB"}.`);
    showMention(explanation);
    focusCurrent();
  };
  const remove = () => {
    draft.remove(mention);
    current = null;
    corrected("Removed. This trains the linker once you have checked every mention.");
    clearPanel();
    byId("complete").focus();
  };
  const search = (q) => call("/search", { q, limit: 5 });
  showPanel(mentionView(mention, explanation, { choose, remove, portray, openBox, search }));
}

async function portray(id) {
  const isLast = panelTurn();
  const portrait = await call("/portrait", { id, count: 6 });
  if (isLast()) showPanel(portraitView(portrait, browsing()));
}

async function openBox(relation) {
  const isLast = panelTurn();
  const members = await call("/box", { relation, count: 15 });
  if (isLast()) showPanel(boxView(relation, members, browsing()));
}

const browsing = () => ({ portray, openBox, back: current && (() => openMention(current)) });

function showPanel(content) {
  const panel = show(byId("panel"), content);
  panel.scrollTop = 0;
  panel.focus();
}

function clearPanel() {
  panelTurn();
  show(byId("panel"), HINT);
}

function corrected(message) {
  unsaved = true;
  redraw();
  say(message);
}

function redraw() {
  const parts = draft.mentions.flatMap((mention, place) => [
    draft.slice(draft.mentions[place - 1]?.end ?? 0, mention.start),
    mark(mention),
  ]);
  show(byId("reading"), parts, draft.slice(draft.mentions.at(-1)?.end ?? 0));
  byId("links").hidden = false;
  byId("complete").checked = draft.complete;
  const labelled = [...drafts.values()].filter((one) => one.isLabelled);
  const count = labelled.reduce((sum, one) => sum + one.labels.length, 0);
  byId("download").disabled = !labelled.length;
  byId("download").textContent = `Download corrections${count ? ` (${count})` : ""}`;
  markCurrent();
  redrawGraph();
}

function mark(mention) {
  const state = mention.checked ? "checked" : mention.score < DOUBTFUL && "doubtful";
  const meaning = mention.name ?? "not in the KB";
  // The click that ends a selection by the mouse does not choose the mention under it.
  const open = (event) => (event.type === "keydown" || getSelection().isCollapsed) && openMention(mention);
  const attributes = {
    class: [state, mention.entity === null && "nil"].filter(Boolean).join(" "),
    title: meaning,
    "aria-label": `${mention.text}: ${meaning}`,
    ...pressable(open),
  };
  return html("mark", attributes, mention.text);
}

function markCurrent() {
  const marks = byId("reading").children;
  draft.mentions.forEach((mention, place) => marks[place].setAttribute("aria-current", mention === current));
  highlight(byId("picture"), current?.entity ?? null);
}

const focusCurrent = () => byId("reading").querySelector('[aria-current="true"]')?.focus();

async function redrawGraph() {
  const ids = [...new Set(draft.mentions.map(({ entity }) => entity).filter((id) => id !== null))];
  const isLast = graphTurn();
  const graph = ids.length > 0 && (await call("/graph", {}, ids.slice(0, MOST_DRAWN)));
  if (!isLast()) return;
  byId("graph").hidden = !graph;
  if (!graph) return;
  const part = ids.length > MOST_DRAWN ? ` (the first ${MOST_DRAWN} of ${ids.length})` : "";
  byId("graph-heading").textContent = `How they are tied${part}`;
  drawGraph(byId("picture"), graph, (id) => {
    const mention = draft.mentions.find(({ entity }) => entity === id);
    return mention ? openMention(mention) : portray(id);
  });
  markCurrent();
}

function download() {
  const labelled = [...drafts.values()].filter((one) => one.isLabelled);
  const file = new Blob(
    labelled.map((one) => `${JSON.stringify(one)}\n`),
    { type: "application/x-ndjson" },
  );
  html("a", { href: URL.createObjectURL(file), download: "corrections.jsonl" }).click();
  unsaved = false;
  say("Next: ducklink train LINKER --train corrections.jsonl --out LINKER2");
}

async function describeServer() {
  const { name, entities, method } = await call("/health");
  if (name) byId("served").textContent = `${name} · ${entities.toLocaleString("en")} entities · ${method}`;
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  linkText();
});
// Pressing the button must not clear the selection that it is for.
byId("link-selection").addEventListener("mousedown", (event) => event.preventDefault());
byId("link-selection").addEventListener("click", linkSelection);
byId("download").addEventListener("click", download);
byId("complete").addEventListener("change", ({ target }) => {
  draft.complete = target.checked;
  corrected(
    target.checked ? "Every link in this text is now a label." : "Only the links you checked are labels.",
  );
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") focusCurrent();
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const { from, to } = selection();
  from < to ? linkSelection() : linkText();
});
addEventListener("beforeunload", (event) => unsaved && !byId("download").disabled && event.preventDefault());
addEventListener("unhandledrejection", ({ reason }) => say(reason.message, true));
describeServer();
