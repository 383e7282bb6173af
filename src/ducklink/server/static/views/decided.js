// The list of what has been decided.

import { button, byId, counted, html, quiet, show } from "../common/dom.js";
import { excerpt, quoted, shortened, slicer } from "../common/spans.js";
import { download, markPartial, meaning, takeBack } from "../decisions/actions.js";
import { decisions } from "../decisions/store.js";

const CONTEXT = 60;
const TEXTS_A_STEP = 50;

/** `file` is the server's file of corrections, if it has one. `onShow(text, span)` goes to a decision. */
export function drawDecided(file, onShow, most = TEXTS_A_STEP) {
  const documents = decisions.documents.reverse();
  const place = file ? `in the server's file ${file}` : "in this browser only";
  const summary = documents.length
    ? `${counted(decisions.count, "decision")} in ${counted(documents.length, "text")}, kept ${place}.`
    : `Nothing is decided yet. Link a text and choose a mention. Decisions are kept ${place}.`;
  const more = () => drawDecided(file, onShow, most + TEXTS_A_STEP);
  show(
    byId("decided"),
    html(
      "div",
      { class: "row spread" },
      html("p", {}, summary),
      documents.length > 0 && button("Download", download),
    ),
    documents.slice(0, most).map(({ text }) => decidedText(text, onShow)),
    documents.length > most && html("div", {}, button("Show more", more)),
  );
}

function decidedText(text, onShow) {
  const slice = slicer(text);
  const rows = decisions.in(text).map((decision) =>
    row(
      excerpt(slice, decision, CONTEXT),
      [
        html("strong", {}, meaning(decision)),
        decision.entity && html("span", { class: "id" }, ` ${decision.entity}`),
      ],
      button("Show", () => onShow(text, decision), { "aria-label": `Show ${quoted(decision.text)}` }),
      button("Take back", () => takeBack(text, decision), {
        "aria-label": `Take back ${quoted(decision.text)}`,
      }),
    ),
  );
  const whole =
    decisions.isComplete(text) &&
    row(
      html("p", { class: "excerpt", dir: "auto" }, shortened(text, 2 * CONTEXT)),
      quiet("every mention checked"),
      button("Show", () => onShow(text)),
      button("Take back", () => markPartial(text)),
    );
  return html("ul", { class: "card rows" }, whole, rows);
}

const row = (context, verdict, ...buttons) =>
  html("li", {}, context, html("span", {}, verdict), html("span", { class: "row" }, buttons));
