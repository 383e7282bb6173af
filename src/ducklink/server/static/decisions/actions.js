// What the user can do to decisions, and what the page then says.

import { button, counted, html } from "../common/dom.js";
import { quoted } from "../common/spans.js";
import { say, waitFor } from "../common/status.js";
import { decisions } from "./store.js";

export const NOT_IN_KB = { entity: null };
export const NO_MENTION = { reject: true };
export const labelFor = ({ id, name }) => ({ entity: id, name });

/** A file that was labelled elsewhere may accept several entities. */
export const accepts = (decision, id) => !decision.reject && [decision.entity].flat().includes(id);

export function meaning({ entity, name, reject }) {
  if (reject) return "not a mention";
  return entity === null ? "not in the KB" : (name ?? String(entity));
}

/** With the id, which tells namesakes apart. */
export const fullMeaning = (label) =>
  meaning(label) +
  (label.entity && !label.reject && label.entity !== meaning(label) ? ` (${label.entity})` : "");

/** Store the changes, and only then say `done`. */
export async function save(what, changes, done, action = button("Undo", undo)) {
  try {
    await waitFor("Saving…", decisions.change(what, changes));
  } catch (error) {
    throw new Error(`Not saved: ${what}. ${error.message}`);
  }
  say(done, { action });
}

export function decide({ text, id }, span, label) {
  const put = [{ start: span.start, end: span.end, text: span.text, ...label }];
  return save(
    `the decision on ${quoted(span.text)}`,
    [{ text, id, put }],
    `${quoted(span.text)} is ${fullMeaning(label)}.`,
  );
}

/** In a complete text, the words would otherwise count as no mention. */
export function takeBack(text, decision) {
  const words = quoted(decision.text);
  return save(
    `taking back ${words}`,
    [{ text, drop: [decision], partial: true }],
    `${words} is undecided again.`,
  );
}

/** Make the linker's `links` decisions too. They are flagged, so that `markPartial` can take them back. */
export function markComplete(text, links) {
  const put = links.map(({ start, end, text, entity, name }) => ({
    start,
    end,
    text,
    entity,
    name,
    accepted: true,
  }));
  const done = `${counted(put.length, "link")} accepted. The unmarked words count as no mention.`;
  return save("checking every mention", [{ text, put, partial: false }], done);
}

export function markPartial(text) {
  const drop = decisions.in(text).filter(({ accepted }) => accepted);
  const done = "Only the mentions that you decided one by one are labels.";
  return save("unchecking the text", [{ text, drop, partial: true }], done);
}

export async function undo() {
  const what = await waitFor("Undoing…", decisions.undo());
  say(what ? `Undid ${what}.` : "There is nothing to undo.");
  if (what) decisions.dispatchEvent(new Event("undo"));
}

export function download() {
  const lines = decisions.documents.map(
    ({ id, text, partial, mentions }) => `${JSON.stringify({ id, text, partial, mentions })}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  html("a", { href, download: "corrections.jsonl" }).click();
  say("Next: ducklink train LINKER --train corrections.jsonl --out LINKER2");
}
