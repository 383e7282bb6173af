// The view in which a text is linked and corrected.

import { byId } from "../common/dom.js";
import { call, turns } from "../common/server.js";
import { overlap, quoted, sameSpan } from "../common/spans.js";
import { hush, say, sayFailure, waitFor } from "../common/status.js";
import { keep, recall } from "../common/tab.js";
import { markComplete, markPartial } from "../decisions/actions.js";
import { decisions } from "../decisions/store.js";
import { highlight, showGraph } from "../graph/card.js";
import { closePanel, openEntity, openMention } from "../panel/panel.js";
import { connect } from "../setup.js";
import { carryDecisions, carrySpans } from "../text/carrying.js";
import { merge } from "../text/merging.js";
import { drawReading, focusMark, scrollToMark } from "../text/reading.js";
import { selectedInBox, selectedInReading } from "../text/selection.js";

const box = byId("text");
const [linkTurn, selectionTurn] = [turns(), turns()];

/** The text that was last linked, with the linker's links, and its answers for the user's selections. */
let linked = { text: "", selections: [], ...recall("linked"), links: null };
/** The span whose panel is open. */
let current = null;
/** How many calls of `link` are under way. */
let asking = 0;

export const linkedText = () => linked.text;

const mentions = () => merge(linked.links, linked.selections, decisions.in(linked.text));
const undecided = () => mentions().filter(({ decision }) => !decision);

/** A text box turns every line break into \n, which must not make a corpus's text count as edited. */
const textInBox = () =>
  linked.text.replace(/\r\n?/g, "\n") === box.value ? linked.text : box.value.toWellFormed();

/** Ask the linker afresh. If `isTyped`, the text may be an edit of the last one. Resolves to whether it shows. */
async function link(text, { isTyped = false } = {}) {
  const [isLast, previous] = [linkTurn(), linked];
  const mayCarry = isTyped || text === previous.text;
  const ask = async () => {
    await connect();
    const { mentions: links } = await call("/link", {}, { text });
    const spans = mayCarry ? carrySpans(previous.text, text, previous.selections) : [];
    return { text, links, selections: await answersFor(spans, text, links) };
  };
  asking++;
  const answer = await waitFor("Linking…", ask()).finally(() => asking--);
  if (!isLast()) return false;
  if (current) closePanel();
  if (isTyped && text !== previous.text) await carryDecisions(previous.text, text).catch(sayFailure);
  update(answer);
  return true;
}

/** The linker's answers for these spans, among its own links. */
async function answersFor(spans, text, links) {
  if (!spans.length) return [];
  const apart = links.filter((one) => !spans.some((span) => overlap(one, span)));
  const given = [...spans, ...apart].map(({ start, end }) => ({ start, end }));
  return (await call("/link", {}, { text, mentions: given })).mentions.slice(0, spans.length);
}

function update(changes) {
  linked = { ...linked, ...changes };
  keep("linked", { text: linked.text, selections: linked.selections });
  redraw();
}

function linkTypedText() {
  if (!box.value.trim()) return say("Type or paste a text first.", { kind: "failed" });
  hush();
  return link(textInBox(), { isTyped: true });
}

async function linkSelection() {
  const [inBox, isLast] = [selectedInBox(), selectionTurn()];
  const span = inBox ?? selectedInReading(linked.text);
  if (!span) return say("Select some words first.", { kind: "failed" });
  hush();
  // Offsets in the box count in exactly its text.
  const text = inBox ? box.value.toWellFormed() : linked.text;
  if ((text !== linked.text || !linked.links) && !(await link(text, { isTyped: true }))) return;
  if (!mentions().some((one) => sameSpan(one, span))) {
    const answers = await waitFor(`Linking ${quoted(span.text)}…`, answersFor([span], text, linked.links));
    if (!isLast() || text !== linked.text) return;
    update({ selections: [...linked.selections, ...answers] });
  }
  getSelection().removeAllRanges();
  open(span);
}

function open(span) {
  const mention = mentions().find((one) => sameSpan(one, span));
  if (!mention) return;
  const unselect = () => {
    closePanel();
    update({ selections: linked.selections.filter((one) => !sameSpan(one, span)) });
  };
  openMention({
    document: { text: linked.text },
    span: mention,
    answer: mention.link ?? mention.selection,
    unselect: mention.selection && !mention.link && unselect,
    onLeave: () => focusMark(span),
    onClose: () => {
      current = null;
      redraw();
    },
  });
  current = span;
  redraw();
}

function redraw() {
  byId("links").hidden = !linked.links;
  if (!linked.links) return;
  const all = mentions();
  drawReading(linked.text, all, current, open);
  const isComplete = decisions.isComplete(linked.text);
  const hasUnseenLinks = all.some(({ decision, link }) => link && !decision);
  byId("complete").checked = isComplete && !hasUnseenLinks;
  byId("complete").indeterminate = isComplete && hasUnseenLinks;

  const entityOf = ({ decision, link, selection }) => {
    const { entity, reject } = decision ?? link ?? selection;
    return reject ? null : [entity].flat()[0];
  };
  showGraph(all.map(entityOf).filter(Boolean), (id) => {
    const mention = mentions().find((one) => entityOf(one) === id);
    return mention ? open(mention) : openEntity(id);
  });
  highlight(all.filter((one) => current && sameSpan(one, current)).map(entityOf)[0]);
}

/** Show a decided text, with the panel open on one of its spans. */
export async function showText(text, span) {
  if (!(await link(text))) return;
  box.value = text;
  keep("typed", text);
  if (!span) return;
  scrollToMark(span);
  open(span);
}

/** Link the last text again, if there is one: after a reload, or once the linker has learnt. */
export const relink = () => linked.text && !asking && link(linked.text);

export function linkOrLinkSelection() {
  return selectedInBox() || selectedInReading(linked.text) ? linkSelection() : linkTypedText();
}

box.value ||= recall("typed") ?? "";
box.addEventListener("input", () => keep("typed", box.value));
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  linkTypedText();
});
for (const id of ["link-selection", "link-selected-words"]) {
  // Pressing the button must not clear the selection that it is for.
  byId(id).addEventListener("mousedown", (event) => event.preventDefault());
  byId(id).addEventListener("click", linkSelection);
}
document.addEventListener("selectionchange", () => {
  const span = selectedInReading(linked.text);
  byId("link-selected-words").hidden = !span;
  if (span) byId("link-selected-words").textContent = `Link ${quoted(span.text)}`;
});
byId("complete").addEventListener("click", (event) => {
  // The box shows as ticked only once that is stored.
  event.preventDefault();
  if (!event.target.checked) return markPartial(linked.text);
  return markComplete(
    linked.text,
    undecided().flatMap(({ link }) => link ?? []),
  );
});
decisions.addEventListener("change", redraw);
