// The card that shows how a text's entities are connected.

import { byId, html, quiet, show } from "../common/dom.js";
import { call, turns } from "../common/server.js";
import { loadInto } from "../common/status.js";
import { drawPicture } from "./picture.js";

const MOST_DRAWN = 40;

const [card, picture, turn] = [byId("graph"), byId("picture"), turns()];
let asked = null;
let shown = null;
let highlighted = null;

/** `onChoose(id)` is called for a node that is pressed. */
export function showGraph(entities, onChoose) {
  const ids = [...new Set(entities)];
  if (JSON.stringify(ids) === asked) return;
  asked = JSON.stringify(ids);
  const isLast = turn();
  card.hidden = !ids.length;
  if (!ids.length) return;
  const part = ids.length > MOST_DRAWN ? ` (the first ${MOST_DRAWN} of ${ids.length})` : "";
  byId("graph-heading").textContent = `How they are connected${part}`;
  loadInto(byId("edge-list"), "Drawing…", async () => {
    const graph = await fetchGraph(ids.slice(0, MOST_DRAWN)).catch((error) => {
      if (isLast()) erase();
      throw error;
    });
    if (!isLast()) return null;
    shown = { graph, onChoose };
    draw();
    return edgeList(graph.edges);
  });
}

/** A decision may name an entity that has since left the KB. */
async function fetchGraph(ids) {
  try {
    return await call("/graph", {}, ids);
  } catch (error) {
    if (error.status !== 404) throw error;
    const found = await Promise.allSettled(ids.map((id) => call(`/entities/${encodeURIComponent(id)}`)));
    return call(
      "/graph",
      {},
      found.flatMap(({ value }) => value?.id ?? []),
    );
  }
}

export function highlight(id) {
  highlighted = id;
  for (const part of picture.children) {
    part.classList.toggle("current", Boolean(id) && [part.dataset.id, part.dataset.other].includes(id));
  }
}

/** The picture of another text must not stand in for one that failed. */
function erase() {
  [shown, asked] = [null, null];
  show(picture).setAttribute("height", 0);
}

function draw() {
  if (!shown || !picture.clientWidth) return;
  shown.width = picture.clientWidth;
  drawPicture(picture, shown.graph, shown.width, shown.onChoose);
  highlight(highlighted);
}

/** A crowded picture has no room for every edge's label. */
function edgeList(edges) {
  const item = ({ subject, relation, object }) =>
    html("li", {}, subject.name, quiet(` → ${relation} → `), object.name);
  return (
    edges.length > 0 &&
    html(
      "details",
      {},
      html("summary", {}, "The edges as a list"),
      html("ul", { class: "list" }, edges.map(item)),
    )
  );
}

new ResizeObserver(() => picture.clientWidth !== shown?.width && requestAnimationFrame(draw)).observe(card);
