// When a text is edited, its decisions move to the new version. Those that may no longer fit stay behind.

import { button, counted } from "../common/dom.js";
import { sameSpan, slicer } from "../common/spans.js";
import { say } from "../common/status.js";
import { save } from "../decisions/actions.js";
import { decisions } from "../decisions/store.js";
import { Alignment } from "./alignment.js";

/** Bring to `text` the decisions of `previous`, or of a text that differs from it only in white space. */
export async function carryDecisions(previous, text) {
  const squeezed = (words) => words.replace(/\s+/g, "");
  const [wanted, others] = [squeezed(text), decisions.documents.filter((one) => one.text !== text)];
  const source =
    others.find((one) => squeezed(one.text) === wanted) ?? others.find((one) => one.text === previous);
  if (source && !decisions.isComplete(text)) await move(source.text, text, false);
}

/** The spans that can be found again in `text`, with their new offsets. */
export function carrySpans(previous, text, spans) {
  if (previous === text || !spans.length) return spans;
  return followed(new Alignment(previous, text), text, spans).map(({ moved }) => moved);
}

function followed(alignment, text, spans) {
  const slice = slicer(text);
  return spans.flatMap((span) => {
    const found = alignment.follow(span);
    if (!found) return [];
    const { start, end, hasNeighbours } = found;
    return [{ span, moved: { ...span, start, end, text: slice(start, end) }, hasNeighbours }];
  });
}

async function move(source, text, forced) {
  const [alignment, own] = [new Alignment(source, text), decisions.in(source)];
  if (!alignment.isEdit) return;
  const isFree = ({ moved }) => !decisions.in(text).some((other) => sameSpan(other, moved));
  const found = followed(alignment, text, own).filter(isFree);
  const moving = found.filter(({ hasNeighbours }) => hasNeighbours || forced);
  const staying = own.length - moving.length;
  const isStillComplete = decisions.isComplete(source) && alignment.hasSameWords && !staying;

  const notes = [
    moving.length && `${counted(moving.length, "decision")} moved to the edited text.`,
    staying && `${counted(staying, "decision")} stayed with the earlier text, as words there have changed.`,
    decisions.isComplete(source) && !isStillComplete && "This version is not checked as a whole.",
  ];
  const message = notes.filter(Boolean).join(" ") || "The edited text counts as checked.";
  const action = moving.length < found.length && button("Move here too", () => move(source, text, true));
  if (!moving.length && !isStillComplete) return decisions.in(text).length || say(message, { action });
  const changes = [
    { text: source, drop: moving.map(({ span }) => span), partial: true },
    { text, put: moving.map(({ moved }) => moved), partial: isStillComplete ? false : undefined },
  ];
  await save("moving decisions to the edited text", changes, message, action);
}
