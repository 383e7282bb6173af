// An entity in the panel, with its edges and neighbours; and the entities of a relation's box.
//
// `actions` has portray(entity) and openBox(name).

import { button, html, quiet, section } from "../common/dom.js";
import { call } from "../common/server.js";
import { shortened } from "../common/spans.js";
import { pagedList } from "../common/status.js";

const MOST_ALIASES = 20;
const EDGES_A_STEP = 50;

/** An edge may lead out of the KB, where there is nothing to show. */
export const entityName = (entity, actions) =>
  entity.in_kb === false
    ? [entity.name, quiet(" (not in the KB)")]
    : button(entity.name, () => actions.portray(entity), { class: "name" });

const placed = ({ distance, stated }, name) => [
  html("span", { class: "id" }, `${distance.toFixed(2)} `),
  name,
  stated === false && quiet(" not stated"),
];

export const boxList = (title, boxes, actions) =>
  section(
    title,
    boxes.map((box) =>
      placed(
        box,
        button(box.name, () => actions.openBox(box.name), { class: "name" }),
      ),
    ),
  );

export const boxView = (members, actions) =>
  section(
    "Entities nearest this box",
    members.map((member) => placed(member, entityName(member.entity, actions))),
  );

/** `actions.chooser` is the button that decides the open mention for this entity, if there is one. */
export function portraitView(portrait, actions) {
  const { entity } = portrait;
  const near = ({ entity: other, similarity }) => [
    html("span", { class: "id" }, `${similarity.toFixed(2)} `),
    entityName(other, actions),
    quiet(` ${shortened(other.description ?? "", 60)}`),
  ];
  const relative = ({ entity: other, shared, differing }) => [
    entityName(other, actions),
    quiet(` ${shared} shared, ${differing} not`),
  ];
  return [
    html(
      "div",
      { class: "row spread" },
      html("p", { class: "id" }, [entity.id, ...entity.types].join(" · ")),
      actions.chooser,
    ),
    entity.description && html("p", {}, entity.description),
    /^https?:\/\//i.test(entity.uri) &&
      html("a", { href: entity.uri, target: "_blank", rel: "noreferrer" }, entity.uri),
    section("Aliases", entity.aliases.length ? [entity.aliases.slice(0, MOST_ALIASES).join(" · ")] : []),
    section("Rules", portrait.rules),
    edgeList(entity.id, "from", portrait.edges_from, portrait.edges_from_count, actions),
    edgeList(entity.id, "to", portrait.edges_to, portrait.edges_to_count, actions),
    section("Nearest by text", portrait.nearest_by_text.map(near)),
    section("Nearest by graph", portrait.nearest_by_graph.map(near)),
    section("Most similar relations", portrait.similar_relations.map(relative)),
    boxList("Nearest relation boxes", portrait.boxes, actions),
    boxList("Relations that may be missing", portrait.missing_relations, actions),
  ];
}

function edgeList(id, direction, first, total, actions) {
  if (!total) return null;
  const end = (entity) => (entity.id === id ? entity.name : entityName(entity, actions));
  const item = ({ subject, relation, object }) =>
    html("li", {}, end(subject), quiet(` → ${relation} → `), end(object));
  const load = async (offset, limit) => (await call("/edges", { id, direction, offset, limit })).map(item);
  return html(
    "section",
    {},
    html("h3", { class: "heading" }, `Edges ${direction} it (${total.toLocaleString("en")})`),
    pagedList(html("ul", { class: "list" }, first.map(item)), load, { step: EDGES_A_STEP, total }),
  );
}
