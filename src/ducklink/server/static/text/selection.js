// The words that are highlighted, in the linked text or in the text box.

import { byId } from "../common/dom.js";
import { spanBetween } from "../common/spans.js";

/** The selection's part in the linked text. A triple click also selects a little of what follows that. */
export function selectedInReading(text) {
  const [reading, selection] = [byId("reading"), getSelection()];
  if (!selection.rangeCount || selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  if (!range.intersectsNode(reading)) return null;
  const offsetOf = (node, offset, outside) => {
    if (!reading.contains(node)) return outside;
    const before = new Range();
    before.setStart(reading, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  };
  const from = offsetOf(range.startContainer, range.startOffset, 0);
  return spanBetween(text, from, offsetOf(range.endContainer, range.endOffset, text.length));
}

/** A text box remembers its selection after it has stopped showing it. */
export function selectedInBox() {
  const box = byId("text");
  if (document.activeElement !== box) return null;
  return spanBetween(box.value.toWellFormed(), box.selectionStart, box.selectionEnd);
}
