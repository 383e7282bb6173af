// Find the spans of a text again after an edit, by aligning the words of the two versions.

const MOST_EDITS = 1500;
const LEAST_KEPT = 0.6;
const NEIGHBOURS = 2;
// Scripts without spaces go by the character.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const TOKEN = new RegExp(String.raw`(\s+)|(${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}])+)|.`, "gu");
const SENTENCE_END = /^[.!?。！？]$/;

export class Alignment {
  constructor(before, after) {
    [this.before, this.after] = [tokens(before), tokens(after)];
    /** For each token before the edit, its place after it, if it is still there. */
    this.places = align(...[this.before, this.after].map((some) => some.map(({ text }) => text)));
    const words = this.before.flatMap(({ isWord }, place) => (isWord ? [place] : []));
    const kept = words.filter((place) => this.places[place] !== undefined).length;
    const wordsAfter = this.after.filter(({ isWord }) => isWord).length;
    this.hasSameWords = kept === words.length && kept === wordsAfter;
    /** Whether this is the same text, edited, and not another that shares some words with it. */
    this.isEdit = this.hasSameWords || (kept > 1 && kept >= LEAST_KEPT * Math.min(words.length, wordsAfter));
  }

  /** The span's new offsets, and whether it has its old neighbours. Null if its own words have changed. */
  follow({ start, end }) {
    const first = this.before.findIndex((token) => token.end > start);
    const last = this.before.findLastIndex((token) => token.start < end);
    if (!this.isEdit || first < 0 || last < first) return null;
    for (let place = first; place <= last; place++) {
      if (this.places[place] !== this.places[first] + place - first) return null;
    }
    const [from, to] = [this.after[this.places[first]], this.after[this.places[last]]];
    return {
      start: from.start + Math.max(start - this.before[first].start, 0),
      end: to.end - Math.max(this.before[last].end - end, 0),
      hasNeighbours: this.#keepsNeighbours(first, -1) && this.#keepsNeighbours(last, 1),
    };
  }

  /** "Paris, Texas" may have become "Paris, France". */
  #keepsNeighbours(place, step) {
    for (let seen = 0; seen < NEIGHBOURS;) {
      const token = this.before[(place += step)];
      if (!token || SENTENCE_END.test(token.text)) break;
      if (token.isWord && this.places[place] === undefined) return false;
      seen += token.isWord;
    }
    return true;
  }
}

/** Words and punctuation, with offsets in code points. */
function tokens(whole) {
  const found = [];
  let start = 0;
  for (const [text, space, word] of whole.matchAll(TOKEN)) {
    const end = start + [...text].length;
    if (!space) found.push({ text, start, end, isWord: Boolean(word) });
    start = end;
  }
  return found;
}

/** The place in `after` of each item of `before` that belongs to a longest common subsequence. */
function align(before, after) {
  const places = [];
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  for (; head < shorter && before[head] === after[head]; head++) places[head] = head;
  for (; head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail); tail++) {
    places[before.length - 1 - tail] = after.length - 1 - tail;
  }
  const middles = [before, after].map((items) => items.slice(head, items.length - tail));
  for (const [x, y] of commonPairs(...middles)) places[head + x] = head + y;
  return places;
}

/** Myers' diff (1986). It gives up, with no pairs, beyond `MOST_EDITS` insertions and deletions. */
function* commonPairs(a, b) {
  // rounds[d][i] is how far into `a` one gets with d edits, of which i are deletions.
  const rounds = [];
  const isInsertion = (d, i) => i === 0 || (i < d && rounds[d - 1][i - 1] < rounds[d - 1][i]);
  const startOf = (d, i) => (d === 0 ? 0 : isInsertion(d, i) ? rounds[d - 1][i] : rounds[d - 1][i - 1] + 1);
  for (let d = 0; d <= MOST_EDITS; d++) {
    rounds.push(new Int32Array(d + 1));
    for (let i = 0; i <= d; i++) {
      let x = startOf(d, i);
      while (x < a.length && a[x] === b[x + d - 2 * i]) x++;
      rounds[d][i] = x;
      if (x < a.length || x + d - 2 * i < b.length) continue;
      for (; d >= 0; i -= !isInsertion(d, i), d--) {
        for (x = startOf(d, i); x < rounds[d][i]; x++) yield [x, x + d - 2 * i];
      }
      return;
    }
  }
}
