// The view that offers the mentions most worth labelling, one after another.

import { button, byId, counted, html, show } from "../common/dom.js";
import { call, turns } from "../common/server.js";
import { overlap, sameSpan, slicer } from "../common/spans.js";
import { loadInto } from "../common/status.js";
import { decisions } from "../decisions/store.js";
import { openMention, showInPanel } from "../panel/panel.js";

const turn = turns();
const skipped = new Set();
/** The offers that have been fetched, in the order that this `version` of the linker gives them. */
let queue = { version: null, total: Infinity, offers: [] };
let isActive = false;

export function enterReview() {
  isActive = true;
  queue = { version: null, total: Infinity, offers: [] };
  advance();
}

export function leaveReview() {
  isActive = false;
  turn();
  show(byId("passage"));
}

export const restartReview = () => isActive && enterReview();

function isDecided(offer) {
  const { text } = offer.document;
  const settles = (decision) => (decision.reject ? sameSpan : overlap)(decision, offer);
  return decisions.isComplete(text) || decisions.in(text).some(settles);
}

const keyOf = ({ document, start, end }) => `${start}:${end}:${document.text}`;

/** The best offer that is neither decided nor skipped. After an undo, that is the mention undone. */
async function nextOffer() {
  for (;;) {
    const offer = queue.offers.find((one) => !isDecided(one) && !skipped.has(keyOf(one)));
    if (offer || queue.offers.length >= queue.total) return offer;
    const known = queue;
    const { version, total, offers } = await call("/review", { offset: known.offers.length });
    const hasChanged = known.offers.length > 0 && version !== known.version;
    if (queue === known) queue = { version, total, offers: hasChanged ? [] : [...known.offers, ...offers] };
  }
}

function advance() {
  if (!isActive) return;
  const [isLast, place] = [turn(), html("div")];
  // At once, so that no key can reach the mention before.
  showInPanel("Review", place);
  show(byId("passage"));
  show(byId("passage-heading"), "Document");
  loadInto(place, "Looking for the mentions most worth labelling…", async () => {
    const offer = await nextOffer();
    if (isLast()) return offer ? present(offer) : ending();
  });
}

function present(offer) {
  const { document, start, end, occurrences } = offer;
  const slice = slicer(document.text);
  const span = { start, end, text: slice(start, end) };
  const progress = [
    `${(queue.offers.indexOf(offer) + 1).toLocaleString("en")} of ${queue.total.toLocaleString("en")}`,
    `this name occurs ${occurrences === 1 ? "once" : counted(occurrences, "time")}`,
  ].join(" · ");
  const mark = html("mark", { "aria-current": "true" }, span.text);
  byId("passage-heading").textContent = document.id ? `Document ${document.id}` : "Document";
  const passage = show(byId("passage"), slice(0, start), mark, slice(end));
  passage.scrollTop = mark.offsetTop - passage.clientHeight / 3;
  const skip = () => {
    skipped.add(keyOf(offer));
    advance();
  };
  openMention({ document, span, progress, skip, onDecided: advance });
}

function ending() {
  const again = () => {
    skipped.clear();
    advance();
  };
  const message = queue.total
    ? "There is nothing more to review. Press Learn to teach the linker your decisions."
    : "The linker finds no mention in these documents.";
  return [html("p", {}, message), skipped.size > 0 && button(`Review the ${skipped.size} skipped`, again)];
}

decisions.addEventListener("undo", advance);
