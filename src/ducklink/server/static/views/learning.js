// The Learn button's dialog: train the linker on the decisions, and show what changed.

import { button, byId, counted, html, quiet, show } from "../common/dom.js";
import { call } from "../common/server.js";
import { quotation, shortened } from "../common/spans.js";
import { loadInto } from "../common/status.js";
import { download } from "../decisions/actions.js";
import { decisions } from "../decisions/store.js";
import { connect } from "../setup.js";

const dialog = byId("learning");
let isLearning = false;

/** Changes are looked for in `texts` too. `onLearnt` is called once the new linker is served. */
export function learn(texts, onLearnt) {
  dialog.showModal();
  if (isLearning) return;
  loadInto(byId("learnt"), `Learning from ${counted(decisions.count, "decision")}…`, async () => {
    isLearning = true;
    try {
      const { name, corrections } = await connect();
      if (!corrections) return instructions();
      const { report, changes } = await call("/learn", {}, texts);
      onLearnt();
      return results(name, report, changes);
    } finally {
      isLearning = false;
      if (!dialog.open) dialog.showModal();
    }
  });
}

const instructions = () => [
  html("p", {}, "This server writes nothing. To learn here, start it with a file for your decisions:"),
  html("pre", {}, "ducklink serve LINKER --corrections corrections.jsonl"),
  html("p", {}, "Or download them, and train a new linker yourself:"),
  html("pre", {}, "ducklink train LINKER --train corrections.jsonl --out LINKER2"),
  html("div", {}, button("Download", download, { disabled: !decisions.documents.length })),
];

function results(name, report, changes) {
  const { decisions: count, held_before: before, held_after: after, changed, texts } = changes;
  return [
    html(
      "p",
      { class: "headline" },
      `The linker now agrees with ${after} of your ${counted(count, "decision")}. Before, it agreed with ${before}.`,
    ),
    html(
      "p",
      {},
      `${counted(changed, "other link")} changed in ${counted(texts, "text")}. The new linker is saved in “${name}”.`,
    ),
    changeList("It disagrees, and answers", changes.failing),
    changeList("It now agrees", changes.mended),
    changeList("Other links that changed", changes.others),
    html("details", {}, html("summary", {}, "Training report"), html("pre", {}, report)),
  ];
}

const changeList = (title, changes) =>
  changes.length > 0 &&
  html(
    "section",
    {},
    html("h3", { class: "heading" }, title),
    html("ul", { class: "rows" }, changes.map(changeRow)),
  );

function changeRow(change) {
  const { before, after, count } = change;
  const was = before?.id !== after?.id && html("p", { class: "quiet" }, "was ", answer(before));
  const times = count > 1 && quiet(` ×\u00a0${count.toLocaleString("en")}`);
  return html("li", {}, quotation(change), html("div", {}, html("p", {}, answer(after), times), was));
}

const answer = (entity) =>
  entity
    ? [html("strong", {}, entity.name), quiet(` ${shortened(entity.description || entity.id, 60)}`)]
    : "no link";
