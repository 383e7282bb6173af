// One mention in the panel: its candidates, and the buttons that decide it.

import { button, html, show } from "../common/dom.js";
import { call } from "../common/server.js";
import { shortened } from "../common/spans.js";
import { loadInto } from "../common/status.js";
import { accepts, decide, labelFor, meaning, NO_MENTION, NOT_IN_KB } from "../decisions/actions.js";
import { boxList, entityName } from "./entity.js";
import { evidenceViews, percent } from "./evidence.js";
import { searchForm } from "./search.js";
import { contextView, decisionOn, verdictLines } from "./verdict.js";

/** Everything here is bound to its own subject, so no late answer or failure can make it decide another. */
export class MentionView {
  #answer;
  #isSaving = false;
  #choosers = [];
  #verdict = html("div", { class: "stack tight" });
  #candidates = html("div", { class: "stack" });
  #confirm = keyed("Confirm", "C", () =>
    this.#decide({ entity: this.#answer.entity, name: this.#answer.name }),
  );

  /** `actions` has portray(entity), openBox(name) and onDecided(). */
  constructor(subject, actions) {
    [this.subject, this.actions, this.#answer] = [subject, actions, subject.answer];
    const search = searchForm((entity) => this.#card(entity));
    this.content = [contextView(subject), this.#verdict, search, this.#candidates];
    this.buttons = html(
      "div",
      { class: "decide" },
      this.#confirm,
      keyed("Not in the KB", "N", () => this.#decide(NOT_IN_KB)),
      keyed("Not a mention", "X", () => this.#decide(NO_MENTION)),
      subject.skip && keyed("Skip", "S", () => this.#isSaving || subject.skip()),
    );
    this.update();
    loadInto(this.#candidates, "Weighing the candidates…", () => this.#explain());
  }

  get #decision() {
    return decisionOn(this.subject);
  }

  /** Show the decisions as they now are. */
  update() {
    show(this.#verdict, verdictLines(this.subject, this.#answer));
    this.#updateConfirm();
    for (const draw of this.#choosers) draw();
  }

  /** A button that decides for this entity. `key` presses it. */
  chooser(entity, { key, card } = {}) {
    const element = keyed("Choose", key, () => this.#decide(labelFor(entity)));
    const draw = () => {
      const shown = this.#decision ?? this.#answer;
      const isShown = Boolean(shown) && accepts(shown, entity.id);
      const label = !isShown ? "Choose" : this.#decision ? "Chosen" : "Confirm";
      element.setAttribute("aria-label", `${label} ${entity.name}, ${entity.id}`);
      element.firstChild.data = label;
      card?.classList.toggle("chosen", isShown);
    };
    this.#choosers.push(draw);
    draw();
    return element;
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

  /** It stands for the linker's answer, so it waits for that, and does not offer to overrule the user. */
  #updateConfirm() {
    const [answer, decision] = [this.#answer, this.#decision];
    this.#confirm.disabled = !answer?.entity || Boolean(decision && !accepts(decision, answer.entity));
    this.#confirm.firstChild.data = this.#confirm.disabled
      ? "Confirm"
      : `Confirm ${shortened(answer.name, 18)}`;
    this.#confirm.className = this.#confirm.disabled ? "" : "primary";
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
}

/** A button that shows its key, if it has one. page.js presses it for that key. */
function keyed(name, key, action) {
  // The second click of a double click is aimed at what was there before.
  const onclick = ({ detail }) => detail < 2 && action();
  return button([name, key && html("kbd", { "aria-hidden": "true" }, key)], onclick, {
    "aria-keyshortcuts": key,
  });
}
