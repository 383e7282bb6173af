// The picture of the graph. Nodes are placed by stress majorisation, so the same graph is drawn alike.

import { pressable, show, svg } from "./dom.js";

const EDGE_LENGTH = 105;
const STRETCH = 1.45; // Names are wider than tall.
const MARGIN = { x: 70, y: 32 };
const LEAST_WIDTH = 720;
const ROUNDS = 200;
const CROWD = 18; // With more edges, only the chosen entity's are labelled.
const LONGEST_NAME = 26;

export function drawGraph(picture, { entities, connectors, edges }, onChoose) {
  const nodes = [...entities, ...connectors];
  const numbers = new Map(nodes.map((node, number) => [node.id, number]));
  const ends = edges.map((edge) => [numbers.get(edge.subject.id), numbers.get(edge.object.id)]);
  const places = lieFlat(layOut(hops(nodes.length, ends)));
  const lines = edges.map((edge, number) => drawEdge(edge, ...ends[number].map((end) => places[end])));
  const dots = nodes.map((node, number) =>
    drawNode(node, places[number], number >= entities.length, onChoose),
  );
  picture.setAttribute("viewBox", frame(places));
  picture.classList.toggle("crowded", edges.length > CROWD);
  show(picture, lines, dots);
}

export function highlight(picture, id) {
  for (const part of picture.children) {
    part.classList.toggle("current", [part.dataset.id, part.dataset.other].includes(id));
  }
}

function drawEdge({ subject, relation, object }, from, to) {
  return svg(
    "g",
    { class: "edge", "data-id": subject.id, "data-other": object.id },
    svg("title", {}, `${subject.name} → ${relation} → ${object.name}`),
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
    svg("text", { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 + 3 }, shortened(relation)),
  );
}

function drawNode(node, { x, y }, isConnector, onChoose) {
  return svg(
    "g",
    {
      class: isConnector ? "node connector" : "node",
      "data-id": node.id,
      ...pressable(() => onChoose(node.id)),
    },
    svg("title", {}, [node.name, node.description].filter(Boolean).join(": ")),
    svg("circle", { cx: x, cy: y, r: isConnector ? 5 : 8 }),
    svg("text", { x, y: y - 14 }, shortened(node.name)),
  );
}

const shortened = (name) =>
  [...name].length > LONGEST_NAME ? `${[...name].slice(0, LONGEST_NAME - 1).join("")}…` : name;

/** The number of edges between any two nodes. Unconnected ones count as a little further than the furthest. */
function hops(count, ends) {
  const table = Array.from({ length: count }, (_, a) =>
    Array.from({ length: count }, (_, b) => (a === b ? 0 : Infinity)),
  );
  for (const [a, b] of ends) table[a][b] = table[b][a] = 1;
  for (const [via, onward] of table.entries()) {
    for (const row of table) onward.forEach((rest, b) => (row[b] = Math.min(row[b], row[via] + rest)));
  }
  const apart = Math.max(1, ...table.flat().filter(Number.isFinite)) * 0.6 + 1;
  return table.map((row) => row.map((value) => (Number.isFinite(value) ? value : apart)));
}

function layOut(table) {
  const places = table.map((_, n) => ({
    x: Math.sqrt(n) * Math.cos(2.4 * n),
    y: Math.sqrt(n) * Math.sin(2.4 * n),
  }));
  for (let round = 0; round < ROUNDS && places.length > 1; round++) {
    for (const [a, place] of places.entries()) {
      let [x, y, total] = [0, 0, 0];
      for (const [b, other] of places.entries()) {
        if (a === b) continue;
        const weight = table[a][b] ** -2;
        const reach = table[a][b] / (Math.hypot(place.x - other.x, place.y - other.y) || 1);
        x += weight * (other.x + reach * (place.x - other.x));
        y += weight * (other.y + reach * (place.y - other.y));
        total += weight;
      }
      Object.assign(place, { x: x / total, y: y / total });
    }
  }
  return places;
}

/** Turn the longest axis horizontal, and scale to pixels. */
function lieFlat(places) {
  const mean = (value) => places.reduce((sum, place) => sum + value(place), 0) / places.length;
  const [cx, cy] = [mean(({ x }) => x), mean(({ y }) => y)];
  const angle =
    Math.atan2(
      2 * mean(({ x, y }) => (x - cx) * (y - cy)),
      mean(({ x, y }) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  const [cos, sin] = [EDGE_LENGTH * Math.cos(angle), EDGE_LENGTH * Math.sin(angle)];
  return places.map(({ x, y }) => ({
    x: STRETCH * (x * cos + y * sin),
    y: (y * cos - x * sin) / Math.sqrt(STRETCH),
  }));
}

function frame(places) {
  const [xs, ys] = [places.map(({ x }) => x), places.map(({ y }) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const width = Math.max(right - left + 2 * MARGIN.x, LEAST_WIDTH);
  return `${(left + right - width) / 2} ${top - MARGIN.y} ${width} ${bottom - top + 1.5 * MARGIN.y}`;
}
