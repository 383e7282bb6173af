// Decisions that this browser made with another linker, or before the server had a file for them.

import { button, byId, counted, html, show } from "../common/dom.js";
import { sameSpan } from "../common/spans.js";
import { keep, recall } from "../common/tab.js";
import { save } from "./actions.js";
import { browserShelf, readBrowserShelves } from "./shelves.js";
import { decisions } from "./store.js";

/** Offer to bring them here. They may be about another KB, so that is left to the user. */
export async function offerOtherShelves(setup) {
  const isOffered = ([linker]) => (setup.corrections || linker !== setup.name) && !recall(`left-${linker}`);
  const shelves = [...(await readBrowserShelves())].filter(isOffered);
  show(
    byId("notices"),
    shelves.map(([linker, documents]) => notice(linker, documents, setup)),
  );
}

function notice(linker, documents, setup) {
  const count = documents.reduce((sum, { mentions }) => sum + mentions.length, 0);
  const leave = () => {
    keep(`left-${linker}`, true);
    offerOtherShelves(setup);
  };
  const move = () => moveHere(linker, documents).finally(() => offerOtherShelves(setup));
  return html(
    "p",
    { class: "card message" },
    html("span", {}, `This browser holds ${counted(count, "decision")} made with the linker “${linker}”.`),
    button(setup.corrections ? `Move to ${setup.corrections}` : "Use with this linker", move),
    button("Not now", leave),
  );
}

/** A text at a time, to keep within the server's limit on a request. A decision that is here already wins. */
async function moveHere(linker, documents) {
  for (const { id, text, partial, mentions, revision } of documents) {
    const put = mentions.filter((mention) => !decisions.in(text).some((own) => sameSpan(own, mention)));
    const change = { text, id, put, partial: partial && !decisions.isComplete(text) };
    await save("moving the browser's decisions", [change], "Moved.", null);
    await browserShelf(linker).replace([revision], []);
    await decisions.forgetHistory();
  }
}
