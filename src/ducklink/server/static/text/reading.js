// The linked text, with a mark on each mention that shows who made it.

import { byId, counted, html, pressable, quiet, show } from "../common/dom.js";
import { sameSpan, slicer } from "../common/spans.js";
import { accepts, meaning } from "../decisions/actions.js";
import { separate, sourceOf } from "./merging.js";

const DOUBTFUL = 0.6;
const BY = { linker: "the linker's link", decision: "your decision", selection: "your selection" };

const mentionOf = new WeakMap();
let drawn = null;

export function drawReading(text, mentions, current, onOpen) {
  const { marked, covered } = separate(mentions, current);
  // Drawing the same again would only drop the user's selection and focus.
  const content = JSON.stringify([text, marked, covered]);
  if (content !== drawn) {
    const [slice, hadFocus] = [slicer(text), byId("reading").contains(document.activeElement)];
    const parts = marked.map((one, place) => [
      slice(marked[place - 1]?.end ?? 0, one.start),
      mark(one, onOpen),
    ]);
    show(byId("reading"), parts, slice(marked.at(-1)?.end ?? 0));
    const others = covered.map((one) => [" ", mark(one, onOpen)]);
    show(byId("covered"), others.length > 0 && [quiet("Overlapped:"), others]);
    drawLegend(mentions);
    if (hadFocus) focusMark(current);
    drawn = content;
  }
  for (const one of marks()) one.setAttribute("aria-current", isOf(one, current));
}

export const focusMark = (span) =>
  marks()
    .find((one) => isOf(one, span))
    ?.focus({ preventScroll: true });

export const scrollToMark = (span) =>
  marks()
    .find((one) => isOf(one, span))
    ?.scrollIntoView({ block: "center" });

const marks = () => [...byId("links").querySelectorAll("mark")];
const isOf = (element, span) => Boolean(span) && sameSpan(mentionOf.get(element), span);

/** Whether the linker, reading the raw text, answers otherwise than the user. */
function differs({ decision, link }) {
  if (!decision) return false;
  return link ? !accepts(decision, link.entity) : !decision.reject && decision.entity !== null;
}

function mark(mention, onOpen) {
  const [source, answer] = [sourceOf(mention), mention.decision ?? mention.link ?? mention.selection];
  const states = {
    checked: source === "decision",
    selected: source === "selection",
    doubtful: source === "linker" && answer.score < DOUBTFUL,
    nil: answer.entity === null,
    rejected: answer.reject,
    differs: differs(mention),
  };
  const dissent = states.differs ? `; the linker says ${mention.link?.name ?? "nothing"}` : "";
  const title = `${meaning(answer)} (${BY[source]}${dissent})`;
  // The click that ends a selection by the mouse does not choose the mention under it.
  const open = (event) => (event.type === "keydown" || getSelection().isCollapsed) && onOpen(mention);
  const names = Object.keys(states).filter((name) => states[name]);
  const attributes = { class: names.join(" "), title, "aria-label": `${mention.text}: ${title}` };
  const element = html("mark", { ...attributes, ...pressable(open) }, mention.text);
  mentionOf.set(element, mention);
  return element;
}

function drawLegend(mentions) {
  const count = (source) => mentions.filter((one) => sourceOf(one) === source).length;
  const entries = [
    [count("linker"), "", "link by the linker", "links by the linker"],
    [count("decision"), "checked", "decision of yours", "decisions of yours"],
    [
      mentions.filter(differs).length,
      "checked differs",
      "where the linker differs",
      "where the linker differs",
    ],
    [count("selection"), "selected", "undecided selection"],
  ];
  show(
    byId("legend"),
    entries.map(
      ([number, look, ...words]) =>
        number > 0 && html("span", { class: `key ${look}` }, counted(number, ...words)),
    ),
    quiet(mentions.length ? "Select other words to link them." : "No links. Select words to link them."),
  );
}
