// Merge the linker's links with the user's selections and decisions.
//
// A mention is a span with any of `link` (the linker found it), `selection` (the user asked about it, and this
// is the linker's answer) and `decision`.

import { inTextOrder, overlap, sameSpan } from "../common/spans.js";

/** In text order. A link gives way to a decision that takes some of its words for another mention. */
export function merge(links, selections, decided) {
  const mentions = new Map();
  for (const [source, spans] of Object.entries({ link: links, selection: selections, decision: decided })) {
    for (const span of spans) {
      const [{ start, end, text }, key] = [span, `${span.start}:${span.end}`];
      mentions.set(key, { start, end, text, ...mentions.get(key), [source]: span });
    }
  }
  const claimed = decided.filter(({ reject }) => !reject);
  const stands = (one) => one.decision || one.selection || !claimed.some((other) => overlap(one, other));
  return [...mentions.values()].filter(stands).sort(inTextOrder);
}

export function sourceOf({ decision, link }) {
  if (decision) return "decision";
  return link ? "linker" : "selection";
}

/** Marks cannot overlap, so split the mentions into those to mark and those to list below the text. */
export function separate(mentions, current) {
  const rank = (one) => {
    if (current && sameSpan(one, current)) return 0;
    if (one.decision) return one.decision.reject ? 4 : 1;
    return one.link ? 3 : 2;
  };
  const taken = new Uint8Array(mentions.reduce((most, { end }) => Math.max(most, end), 0));
  const [marked, covered] = [[], []];
  for (const one of mentions.toSorted((a, b) => rank(a) - rank(b))) {
    if (taken.subarray(one.start, one.end).includes(1)) {
      covered.push(one);
    } else {
      marked.push(one);
      taken.fill(1, one.start, one.end);
    }
  }
  return { marked: marked.sort(inTextOrder), covered: covered.sort(inTextOrder) };
}
