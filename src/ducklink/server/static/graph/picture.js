// The picture of a graph: names in boxes, and an arrow for each edge.

import { pressable, show, svg } from "../common/dom.js";
import { shortened } from "../common/spans.js";
import { layOut } from "./layout.js";

// The style sheet has the same sizes of type.
const NODE = { type: 13, height: 24, padding: 16 };
const LABEL = { type: 12, height: 15, padding: 4 };
const LONGEST_NAME = 26;
const CROWD = 20; // With more edges, only the chosen entity's are labelled.
const ARROW = { length: 8, width: 3.5 };

const ruler = document.createElement("canvas").getContext("2d");

export function drawPicture(picture, { entities, connectors, edges }, width, onChoose) {
  const sizeOf = (words, { type, height, padding }) => {
    ruler.font = `${type}px ${getComputedStyle(picture).fontFamily}`;
    return { width: ruler.measureText(shortened(words, LONGEST_NAME)).width + padding, height };
  };
  const nodes = [...entities, ...connectors];
  const numbers = new Map(nodes.map((node, number) => [node.id, number]));
  const ends = edges.map((edge) => [numbers.get(edge.subject.id), numbers.get(edge.object.id)]);
  const placed = layOut(
    nodes.map((node) => sizeOf(node.name, NODE)),
    edges.map((edge, number) => ({ ...sizeOf(edge.relation, LABEL), ends: ends[number] })),
    width,
  );
  picture.setAttribute("height", placed.height);
  picture.classList.toggle("crowded", edges.length > CROWD);
  // Later parts are drawn over earlier ones, so no line crosses out a label.
  show(
    picture,
    edges.map((edge, number) => drawArrow(edge, ...ends[number].map((end) => placed.nodes[end]))),
    edges.map((edge, number) => placed.labels[number] && drawLabel(edge, placed.labels[number])),
    nodes.map((node, number) => drawNode(node, placed.nodes[number], number >= entities.length, onChoose)),
  );
}

const edgePart = (kind, { subject, relation, object }, ...shapes) =>
  svg(
    "g",
    { class: kind, "data-id": subject.id, "data-other": object.id },
    svg("title", {}, `${subject.name} → ${relation} → ${object.name}`),
    shapes,
  );

function drawArrow(edge, from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const inside = Math.min(to.width / 2 / Math.abs(dx), to.height / 2 / Math.abs(dy));
  const point = (back, aside) => [
    to.x - (inside + back) * dx - aside * dy,
    to.y - (inside + back) * dy + aside * dx,
  ];
  const [x2, y2] = point(ARROW.length, 0);
  const corners = [point(0, 0), point(ARROW.length, ARROW.width), point(ARROW.length, -ARROW.width)];
  return edgePart(
    "edge",
    edge,
    svg("line", { x1: from.x, y1: from.y, x2, y2 }),
    svg("polygon", { points: corners.join(" ") }),
  );
}

const drawLabel = (edge, box) => edgePart("label", edge, boxed(edge.relation, box));

const drawNode = (node, box, isConnector, onChoose) =>
  svg(
    "g",
    {
      class: isConnector ? "node connector" : "node",
      "data-id": node.id,
      ...pressable(() => onChoose(node.id)),
    },
    svg("title", {}, [node.name, node.description].filter(Boolean).join(": ")),
    boxed(node.name, box),
  );

const boxed = (words, { x, y, width, height }) => [
  svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 6 }),
  svg("text", { x, y }, shortened(words, LONGEST_NAME)),
];
