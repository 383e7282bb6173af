// The side panel: a mention's candidates with their evidence, or an entity's portrait.

import { html, show } from "./dom.js";

const KINDS = ["name", "prior", "context", "graph", "other mentions", "labels", "bi-encoder"];
const OPEN_CASES = 2;
const LEAST_SCALE = 3;
const MOST_ALIASES = 20;

const percent = (score) => (score > 0 && score < 0.005 ? "<1%" : `${Math.round(100 * score)}%`);
const button = (label, onclick, more = {}) =>
  html("button", { type: "button", class: "small", onclick, ...more }, label);
const section = (title, items) =>
  items.length > 0 &&
  html(
    "section",
    {},
    html("h3", { class: "heading" }, title),
    html(
      "ul",
      { class: "list" },
      items.map((item) => html("li", {}, item)),
    ),
  );

/** `actions` has choose(entity or null), remove(), portray(id), openBox(name) and search(name). */
export function mentionView(mention, explanation, actions) {
  const { link, cases } = explanation;
  const scale = Math.max(LEAST_SCALE, ...cases.flatMap((one) => Object.values(one.evidence).map(Math.abs)));
  const unlisted = mention.entity !== null && !cases.some((one) => one.entity.id === mention.entity);
  return [
    html(
      "div",
      { class: "row spread" },
      html("h2", {}, `“${mention.text}”`),
      html("span", { class: "quiet" }, verdict(mention, link)),
    ),
    html(
      "ol",
      { class: "cases" },
      unlisted && entityCard({ id: mention.entity, name: mention.name }, mention, actions),
      cases.map((one, place) =>
        entityCard(one.entity, mention, actions, one.score, evidence(one, scale, place < OPEN_CASES)),
      ),
    ),
    boxes("Nearest relation boxes", explanation.boxes, actions),
    searchForm(mention, actions),
    html(
      "div",
      { class: "row" },
      button("Not in the KB", () => actions.choose(null)),
      button("Not a mention", actions.remove),
    ),
  ];
}

function verdict(mention, link) {
  if (mention.checked) return `You chose: ${mention.name ?? "not in the KB"}`;
  return link.entity === null
    ? `Not in the KB: ${percent(link.score)}`
    : `characters ${mention.start} to ${mention.end}`;
}

function entityCard(entity, mention, actions, score = null, details = null) {
  const chosen = entity.id === mention.entity;
  const label = !chosen ? "Choose" : mention.checked ? "Confirmed" : "Confirm";
  return html(
    "li",
    { class: chosen ? "case chosen" : "case" },
    html(
      "div",
      { class: "row" },
      entityName(entity, actions),
      entity.id !== entity.name && html("span", { class: "id" }, entity.id),
      html("span", { class: "score" }, score !== null && percent(score)),
      button(label, () => actions.choose(entity), { "aria-label": `${label} ${entity.name}, ${entity.id}` }),
    ),
    entity.description && html("p", { class: "quiet description" }, entity.description),
    details,
  );
}

const entityName = (entity, actions) =>
  button(entity.name, () => actions.portray(entity.id), { class: "name" });

function evidence({ rival, evidence: weights, reasons }, scale, open) {
  const kinds = [...new Set([...KINDS, ...Object.keys(weights)])];
  const rows = kinds.flatMap((kind) => {
    const facts = reasons.filter((reason) => reason.kind === kind);
    const weight = weights[kind] ?? 0;
    if (Math.abs(weight) < 0.05 && !facts.length) return [];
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

const placed = ({ distance, stated }, name) => [
  html("span", { class: "id" }, `${distance.toFixed(2)} `),
  name,
  stated === false && html("span", { class: "quiet" }, " not stated"),
];

function boxes(title, found, actions) {
  return section(
    title,
    found.map((box) =>
      placed(
        box,
        button(box.name, () => actions.openBox(box.name), { class: "name" }),
      ),
    ),
  );
}

const titled = (title, actions) =>
  html("div", { class: "row spread" }, html("h2", {}, title), actions.back && button("Back", actions.back));

export const boxView = (name, members, actions) => [
  titled(name, actions),
  section(
    "Entities nearest this box",
    members.map((member) => placed(member, entityName(member.entity, actions))),
  ),
];

function searchForm(mention, actions) {
  const input = html("input", {
    type: "search",
    placeholder: "Find another entity",
    "aria-label": "Find another entity",
  });
  const results = html("ol", { class: "cases", "aria-label": "Entities found" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const found = await actions.search(input.value);
    show(
      results,
      found.length
        ? found.map((entity) => entityCard(entity, mention, actions))
        : html("li", { class: "quiet" }, "Nothing found."),
    );
  };
  return [
    html("form", { class: "row", role: "search", onsubmit }, input, html("button", {}, "Find")),
    results,
  ];
}

/** `actions` has portray(id), openBox(name), and back() if there is a mention to go back to. */
export function portraitView(portrait, actions) {
  const { entity } = portrait;
  const edge = (relation, other) => [
    html("span", { class: "quiet" }, `${relation} `),
    entityName(other, actions),
  ];
  const near = ({ entity: other, similarity }) => [
    html("span", { class: "id" }, `${similarity.toFixed(2)} `),
    entityName(other, actions),
    html("span", { class: "quiet" }, ` ${(other.description ?? "").slice(0, 60)}`),
  ];
  const relative = ({ entity: other, shared, differing }) => [
    entityName(other, actions),
    html("span", { class: "quiet" }, ` ${shared} shared, ${differing} not`),
  ];
  return [
    titled(entity.name, actions),
    html("p", { class: "id" }, [entity.id, ...entity.types].join(" · ")),
    entity.description && html("p", {}, entity.description),
    /^https?:\/\//i.test(entity.uri) &&
      html("a", { href: entity.uri, target: "_blank", rel: "noreferrer" }, entity.uri),
    section("Aliases", entity.aliases.length ? [entity.aliases.slice(0, MOST_ALIASES).join(" · ")] : []),
    section(
      `Edges from it (${portrait.edges_from_count})`,
      portrait.edges_from.map((one) => edge(one.relation, one.object)),
    ),
    section(
      `Edges to it (${portrait.edges_to_count})`,
      portrait.edges_to.map((one) => edge(one.relation, one.subject)),
    ),
    section("Nearest by text", portrait.nearest_by_text.map(near)),
    section("Nearest by graph", portrait.nearest_by_graph.map(near)),
    section("Most similar relations", portrait.similar_relations.map(relative)),
    boxes("Nearest relation boxes", portrait.boxes, actions),
    boxes("Relations that may be missing", portrait.missing_relations, actions),
  ];
}
