// The lines above a mention's candidates: its context, and what the user and the linker say of it.

import { button, html, quiet, show } from "../common/dom.js";
import { excerpt, overlap, quoted, sameSpan, slicer } from "../common/spans.js";
import { fullMeaning, meaning, takeBack } from "../decisions/actions.js";
import { decisions } from "../decisions/store.js";
import { percent } from "./evidence.js";

const CONTEXT = { short: 110, long: 1200 };

export const decisionOn = ({ document, span }) =>
  decisions.in(document.text).find((one) => sameSpan(one, span));

/** `answer` is the linker's, once it is known. */
export function verdictLines(subject, answer) {
  const { document, span, progress, unselect } = subject;
  const decision = decisionOn(subject);
  const line = (style, words, action) =>
    html("p", { class: "row" }, html("span", { class: style }, words), action);
  const retract = (one) => button("Take back", () => takeBack(document.text, one));
  const clash = (one) => `It overlaps your decision that ${quoted(one.text)} is ${meaning(one)}.`;
  const overlapping = decisions.in(document.text).filter((one) => one !== decision && overlap(one, span));
  const remove = !decision && unselect && button("Remove selection", unselect);
  return [
    progress && html("p", {}, quiet(progress)),
    decision && line("verdict", `You decided: ${fullMeaning(decision)}`, retract(decision)),
    answer && line("quiet", `The linker says: ${fullMeaning(answer)}, ${percent(answer.score)}`, remove),
    overlapping.map((one) => line("warning", clash(one), retract(one))),
  ];
}

/** For a narrow screen, where the panel hides the text. */
export function contextView({ document, span }) {
  const [slice, place] = [slicer(document.text), html("div", { class: "context" })];
  const widen = () => show(place, excerpt(slice, span, CONTEXT.long));
  const hasMore = span.start > CONTEXT.short || slice(span.end + CONTEXT.short);
  return show(place, excerpt(slice, span, CONTEXT.short), hasMore && button("More context", widen));
}
