// The user's decisions. Nothing changes here before its shelf has stored the change.
//
// A decision is a labelled mention, as `ducklink train` reads it. A change to the decisions of one text is
// { text, id, put, drop, partial }: decisions to add, spans to clear, and the document's new `partial`.

import { inTextOrder } from "../common/spans.js";
import { keep, recall } from "../common/tab.js";
import { CONFLICT, hasDecisions } from "./shelves.js";

const MOST_TRIES = 5;
const MOST_UNDONE = 100;

export const isDecision = (mention) => Boolean(mention.reject) || mention.entity !== undefined;

class Decisions extends EventTarget {
  #shelf = null;
  #byText = new Map();
  #queue = Promise.resolve();
  #history = [];
  #historyName = null;
  #announced = null;

  /** `name` tells the shelf from others, so that nothing is undone on another. */
  use(shelf, name) {
    if (this.#historyName === `undo-${name}`) return;
    [this.#shelf, this.#historyName, this.#byText] = [shelf, `undo-${name}`, new Map()];
    this.#history = recall(this.#historyName) ?? [];
  }

  get documents() {
    return [...this.#byText.values()].filter(hasDecisions);
  }

  get count() {
    return this.documents.reduce((sum, { mentions }) => sum + mentions.filter(isDecision).length, 0);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  in(text) {
    return this.#document(text).mentions.filter(isDecision);
  }

  /** Whether the user vouches for every mention of the text, so that its unmarked words hold none. */
  isComplete(text) {
    return !this.#document(text).partial;
  }

  /** Take in what other tabs have decided. */
  refresh() {
    return this.#inTurn(() => this.#shelf && this.#read());
  }

  /** Store changes as one step. `what` names it, for when it is undone. */
  change(what, changes) {
    return this.#inTurn(async () => {
      const inverses = await this.#store(changes);
      this.#setHistory([...this.#history, { what, inverses }].slice(-MOST_UNDONE));
    });
  }

  /** Resolves to the name of the step that was undone, if there was any. */
  undo() {
    return this.#inTurn(async () => {
      if (!this.canUndo) return null;
      const { what, inverses } = this.#history.at(-1);
      await this.#store(inverses);
      this.#setHistory(this.#history.slice(0, -1));
      return what;
    });
  }

  /** After a step that cannot be undone. */
  forgetHistory() {
    return this.#inTurn(() => this.#setHistory([]));
  }

  #document(text) {
    return this.#byText.get(text) ?? { text, partial: true, mentions: [] };
  }

  #setHistory(history) {
    this.#history = history;
    keep(this.#historyName, history);
  }

  #inTurn(work) {
    const done = this.#queue.then(work).finally(() => this.#announce());
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Only if something has changed: a button that is redrawn while it is pressed loses the click. */
  #announce() {
    const revisions = [...this.#byText.values()].map(({ revision }) => revision).sort();
    const state = `${this.#historyName} ${this.#history.length} ${revisions}`;
    if (state !== this.#announced) this.dispatchEvent(new Event("change"));
    this.#announced = state;
  }

  async #read() {
    this.#byText = new Map((await this.#shelf.read()).map((document) => [document.text, document]));
  }

  /** Returns the changes that undo these. After a conflict, they are applied to what the shelf now holds. */
  async #store(changes, tries = 1) {
    const before = changes.map(({ text }) => this.#document(text));
    const applied = changes.map((change, place) => apply(change, before[place]));
    const revisions = before.flatMap(({ revision }) => revision ?? []);
    try {
      const stored = await this.#shelf.replace(
        revisions,
        applied.map(({ document }) => document),
      );
      for (const { text } of changes) this.#byText.delete(text);
      for (const document of stored) this.#byText.set(document.text, document);
      return applied.map(({ inverse }) => inverse);
    } catch (error) {
      if (error.status !== CONFLICT || tries === MOST_TRIES) throw error;
      await this.#read();
      return this.#store(changes, tries + 1);
    }
  }
}

function apply({ text, id, put = [], drop = [], partial }, before) {
  const spanOf = ({ start, end }) => `${start}:${end}`;
  const cleared = new Set([...put, ...drop].map(spanOf));
  const mentions = [...before.mentions.filter((one) => !cleared.has(spanOf(one))), ...put].sort(inTextOrder);
  const removed = before.mentions.filter((one) => cleared.has(spanOf(one)));
  const wasPartial = partial === undefined ? undefined : before.partial;
  return {
    document: { ...(id && !before.revision && { id }), text, partial: partial ?? before.partial, mentions },
    inverse: { text, id, put: removed, drop: put, partial: wasPartial },
  };
}

export const decisions = new Decisions();
