// A text, its links, and what the user has said about them. Offsets are code points, as on the server.

const overlap = (one, other) => one.start < other.end && other.start < one.end;

export class Draft {
  /** Whether the user vouches for every mention, so that unmarked text holds none. */
  complete = false;

  constructor(text, mentions) {
    this.text = text;
    this.characters = [...text];
    this.mentions = mentions;
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  /** The span between two of JavaScript's UTF-16 offsets, without white space at its ends; null if empty. */
  spanBetween(from, to) {
    const chosen = this.text.slice(from, to);
    const start = [...this.text.slice(0, from + chosen.length - chosen.trimStart().length)].length;
    return chosen.trim() ? { start, end: start + [...chosen.trim()].length } : null;
  }

  /** Add a mention in place of those that it overlaps. */
  put(mention) {
    this.mentions = [...this.mentions.filter((other) => !overlap(other, mention)), mention];
    this.mentions.sort((one, other) => one.start - other.start);
  }

  remove(mention) {
    this.mentions = this.mentions.filter((other) => other !== mention);
  }

  get labels() {
    return this.mentions.filter((mention) => this.complete || mention.checked);
  }

  get isLabelled() {
    return this.complete || this.labels.length > 0;
  }

  /** A labelled document, as `ducklink train` reads it. The linker's unchecked answers are no labels. */
  toJSON() {
    const mentions = this.labels.map(({ start, end, text, entity }) => ({ start, end, text, entity }));
    return { text: this.text, partial: !this.complete, mentions };
  }
}
