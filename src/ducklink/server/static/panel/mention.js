// One mention in the panel: its candidates, and the buttons that decide it.

import { button, html, quiet, show } from "../common/dom.js";
import { call } from "../common/server.js";
import { excerpt, overlap, quoted, sameSpan, shortened, slicer } from "../common/spans.js";
import { loadInto, pagedList } from "../common/status.js";
import { accepts, decide, labelFor, meaning, NO_MENTION, NOT_IN_KB, takeBack } from "../decisions/actions.js";
import { decisions } from "../decisions/store.js";
import { boxList, entityName } from "./entity.js";
import { evidenceViews, percent } from "./evidence.js";

const CONTEXT = { short: 110, long: 1200 };
const FOUND_A_STEP = 6;

/** Everything here is bound to its own subject, so no late answer or failure can make it decide another. */
export class MentionView {
  #answer;
  #isSaving = false;
  #choosers = [];
  #verdict = html("div", { class: "stack tight" });
  #candidates = html("div", { class: "stack" });
  buttons = html("div", { class: "decide" });

  /** `actions` has portray(entity), openBox(name) and onDecided(). */
  constructor(subject, actions) {
    [this.subject, this.actions, this.#answer] = [subject, actions, subject.answer];
    this.content = [this.#context(), this.#verdict, this.#candidates, this.#search()];
    this.update();
    loadInto(this.#candidates, "Weighing the candidates…", () => this.#explain());
  }

  get #decision() {
    return decisions.in(this.subject.document.text).find((one) => sameSpan(one, this.subject.span));
  }

  /** Show the decisions as they now are. */
  update() {
    show(this.#verdict, this.#verdictLines());
    const focused = [...this.buttons.children].indexOf(document.activeElement);
    show(this.buttons, this.#decisionButtons()).children[focused]?.focus();
    for (const draw of this.#choosers) draw();
  }

  /** A button that decides for this entity. `key` presses it. */
  chooser(entity, { key, card } = {}) {
    const element = this.#decider("", labelFor(entity), key);
    const draw = () => {
      const shown = this.#decision ?? this.#answer;
      const isShown = Boolean(shown) && accepts(shown, entity.id);
      const label = !isShown ? "Choose" : this.#decision ? "Chosen" : "Confirm";
      element.setAttribute("aria-label", `${label} ${entity.name}, ${entity.id}`);
      show(element, label, key && html("kbd", {}, key));
      card?.classList.toggle("chosen", isShown);
    };
    this.#choosers.push(draw);
    draw();
    return element;
  }

  #decider(name, label, key, more = {}) {
    // The second click of a double click is aimed at what was there before.
    return keyed(name, ({ detail }) => detail < 2 && this.#decide(label), key, more);
  }

  async #decide(label) {
    if (this.#isSaving) return;
    this.#isSaving = true;
    try {
      await decide(this.subject.document, this.subject.span, label);
    } finally {
      this.#isSaving = false;
    }
    this.actions.onDecided();
  }

  #decisionButtons() {
    const [answer, { skip }] = [this.#answer, this.subject];
    const confirm = answer?.entity
      ? this.#decider(
          `Confirm ${shortened(answer.name, 24)}`,
          { entity: answer.entity, name: answer.name },
          "C",
          { class: "primary" },
        )
      : keyed("Confirm", () => {}, "C", { disabled: true });
    return [
      confirm,
      this.#decider("Not in the KB", NOT_IN_KB, "N"),
      this.#decider("Not a mention", NO_MENTION, "X"),
      skip && keyed("Skip", ({ detail }) => detail < 2 && !this.#isSaving && skip(), "S"),
    ];
  }

  #verdictLines() {
    const [decision, answer, { document, span, progress, unselect }] = [
      this.#decision,
      this.#answer,
      this.subject,
    ];
    const line = (words, action) => html("p", { class: "row" }, words, action);
    const retract = (one) => button("Take back", () => takeBack(document.text, one));
    const overlapping = decisions.in(document.text).filter((one) => one !== decision && overlap(one, span));
    return [
      progress && line(quiet(progress)),
      decision &&
        line(
          html("span", { class: "verdict" }, "You decided: ", html("strong", {}, meaning(decision))),
          retract(decision),
        ),
      answer &&
        line(
          quiet(`The linker says: ${meaning(answer)}, ${percent(answer.score)}`),
          !decision && unselect && button("Remove selection", unselect),
        ),
      overlapping.map((one) =>
        line(
          html(
            "span",
            { class: "warning" },
            `It overlaps your decision that ${quoted(one.text)} is ${meaning(one)}.`,
          ),
          retract(one),
        ),
      ),
    ];
  }

  /** For a narrow screen, where the panel hides the text. */
  #context() {
    const [slice, { span }] = [slicer(this.subject.document.text), this.subject];
    const place = html("div", { class: "context" });
    const widen = () => show(place, excerpt(slice, span, CONTEXT.long));
    const hasMore =
      span.start > CONTEXT.short || slice(span.end + CONTEXT.short, span.end + CONTEXT.short + 1);
    return show(place, excerpt(slice, span, CONTEXT.short), hasMore && button("More context", widen));
  }

  async #explain() {
    const { document, span, progress } = this.subject;
    const { link, cases, boxes } = await call("/explain", { start: span.start, end: span.end }, document);
    this.#answer ??= link;
    this.update();
    // In a review the candidates should all be in sight.
    const evidence = evidenceViews(cases, { open: progress ? 0 : 2 });
    const cards = cases.map(({ entity, score }, place) =>
      this.#card(entity, { key: String(place + 1), score, details: evidence[place] }),
    );
    const id = [this.#decision?.entity].flat()[0];
    const isUnlisted = id && !cases.some(({ entity }) => entity.id === id);
    return [
      html("ol", { class: "cases" }, isUnlisted && this.#card({ id, name: meaning(this.#decision) }), cards),
      !cases.length && html("p", { class: "quiet" }, "No entity has a name like this."),
      boxList("Nearest relation boxes", boxes, this.actions),
    ];
  }

  #card(entity, { key, score, details } = {}) {
    const card = html("li", { class: "case" });
    return show(
      card,
      html(
        "div",
        { class: "case-head" },
        html(
          "span",
          {},
          entityName(entity, this.actions),
          entity.id !== entity.name && html("span", { class: "id" }, ` ${entity.id}`),
        ),
        html("span", { class: "score" }, score !== undefined && percent(score)),
        this.chooser(entity, { key, card }),
      ),
      entity.description && html("p", { class: "quiet description" }, entity.description),
      details,
    );
  }

  #search() {
    const input = html("input", {
      type: "search",
      placeholder: "Find another: name, qualifier",
      "aria-label": "Find another entity",
      "aria-keyshortcuts": "/",
      required: true,
    });
    const results = html("div", { class: "stack tight" });
    const onsubmit = (event) => {
      event.preventDefault();
      const q = input.value.trim();
      const load = async (offset, limit) => {
        const found = await call("/search", { q, offset, limit });
        if (!offset) requestAnimationFrame(() => form.scrollIntoView({ block: "start" }));
        return found.map((entity) => this.#card(entity));
      };
      const list = html("ol", { class: "cases", "aria-label": "Entities found" });
      show(results, pagedList(list, load, { step: FOUND_A_STEP })).scrollIntoView({ block: "nearest" });
    };
    const form = html("form", { class: "row", role: "search", onsubmit }, input, html("button", {}, "Find"));
    return [form, results];
  }
}

/** A button that shows its key. page.js presses the button that has the key. */
const keyed = (name, onclick, key, more = {}) =>
  button([name, html("kbd", { "aria-hidden": "true" }, key)], onclick, { "aria-keyshortcuts": key, ...more });
