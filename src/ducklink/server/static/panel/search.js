// The search for an entity that is not among a mention's candidates.

import { html, show } from "../common/dom.js";
import { call } from "../common/server.js";
import { pagedList } from "../common/status.js";

const FOUND_A_STEP = 6;

/** `cardOf(entity)` makes a result's list item. */
export function searchForm(cardOf) {
  const results = html("div", { class: "stack tight found" });
  const input = html("input", {
    type: "search",
    placeholder: "Find another: name, qualifier",
    "aria-label": "Find another entity",
    "aria-keyshortcuts": "/",
    required: true,
    oninput: () => input.value || show(results),
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const q = input.value.trim();
    const load = async (offset, limit) => (await call("/search", { q, offset, limit })).map(cardOf);
    const list = html("ol", { class: "cases", "aria-label": "Entities found" });
    show(results, pagedList(list, load, { step: FOUND_A_STEP }));
  };
  return [
    html("form", { class: "row", role: "search", onsubmit }, input, html("button", {}, "Find")),
    results,
  ];
}
