// Spans of a text. Their offsets are code points, as on the server, while JavaScript's are UTF-16 units.

import { html } from "./dom.js";

export const overlap = (one, other) => one.start < other.end && other.start < one.end;
export const sameSpan = (one, other) => one.start === other.start && one.end === other.end;
export const inTextOrder = (one, other) => one.start - other.start || one.end - other.end;

/** A function that slices `text` by code points. */
export function slicer(text) {
  const characters = [...text];
  return (start, end) => characters.slice(start, end).join("");
}

/** The span between two UTF-16 offsets, without white space at its ends; null if nothing else is there. */
export function spanBetween(text, from, to) {
  const [chosen, words] = [text.slice(from, to), text.slice(from, to).trim()];
  const start = [...text.slice(0, from + chosen.length - chosen.trimStart().length)].length;
  return words ? { start, end: start + [...words].length, text: words } : null;
}

/** The span marked, with up to `margin` characters on either side. */
export function excerpt(slice, { start, end }, margin) {
  const left = (start > margin ? "…" : "") + slice(Math.max(start - margin, 0), start);
  const right = slice(end, end + margin) + (slice(end + margin, end + margin + 1) && "…");
  return quotation({ left, text: slice(start, end), right });
}

/** Where the context was cut, the broken word goes too. */
export function quotation({ left, text, right }) {
  const [before, after] = [left.replace(/^…\S{0,20}\s/, "… "), right.replace(/\s\S{0,20}…$/, " …")];
  return html("p", { class: "excerpt", dir: "auto" }, before, html("span", { class: "words" }, text), after);
}

/** Words in quotation marks, cut short if they are many. */
export const quoted = (words) => `“${shortened(words, 60)}”`;

export const shortened = (words, most) =>
  [...words].length > most ? `${[...words].slice(0, most - 1).join("")}…` : words;
