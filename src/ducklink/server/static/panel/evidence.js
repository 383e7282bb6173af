// What speaks for and against each candidate, as bars and facts.

import { html } from "../common/dom.js";

const KINDS = ["rule", "name", "prior", "context", "graph", "other mentions", "labels", "bi-encoder"];
const LEAST_SCALE = 3;
const NEGLIGIBLE = 0.05;

export const percent = (score) => (score > 0 && score < 0.005 ? "<1%" : `${Math.round(100 * score)}%`);

/** One for each case, all to one scale. The first `open` are unfolded. */
export function evidenceViews(cases, { open }) {
  const scale = Math.max(LEAST_SCALE, ...cases.flatMap((one) => Object.values(one.evidence).map(Math.abs)));
  return cases.map((one, place) => evidence(one, scale, place < open));
}

function evidence({ rival, evidence: weights, reasons }, scale, open) {
  const kinds = [...new Set([...KINDS, ...Object.keys(weights), ...reasons.map(({ kind }) => kind)])];
  const rows = kinds.flatMap((kind) => {
    const facts = reasons.filter((reason) => reason.kind === kind);
    const weight = weights[kind] ?? 0;
    if (Math.abs(weight) < NEGLIGIBLE && !facts.length) return [];
    const bar = html("span", {
      class: weight > 0 ? "for" : "against",
      style: { width: `${(50 * Math.abs(weight)) / scale}%` },
    });
    return [
      html("span", {}, kind),
      html("span", { class: rival && "bar" }, bar),
      html("span", { class: "weight" }, rival && `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(1)}`),
      facts.map((reason) => html("span", { class: "reason" }, reason.text)),
    ];
  });
  const title = rival ? `Compared with ${rival.name} (${rival.id}), in log odds` : "Evidence";
  return (
    rows.length > 0 &&
    html("details", { open }, html("summary", {}, title), html("div", { class: "evidence" }, rows))
  );
}
