// Fit a graph's labels into a width at their true size, with none on another. The picture grows downwards.
//
// A box is { x, y, width, height } in pixels, with x and y at its centre.

import { embed, hops } from "./stress.js";

const EDGE = { x: 185, y: 80 };
const NODE_GAP = { x: 14, y: 16 };
const LABEL_GAP = { x: 4, y: 1 };
const PART_GAP = 18;
const LEAST_SQUEEZE = 0.5;
const STRETCHES = [1, 1.3, 1.7];
const ALONG_EDGE = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74];

/**
 * `nodes` are sizes, and `edges` are sizes with the numbers of their two `ends`. Returns a box for each
 * node, a box for each edge's label or null where it has no room, and the picture's height.
 */
export function layOut(nodes, edges, width) {
  const table = hops(
    nodes.length,
    edges.map(({ ends }) => ends),
  );
  const firstReached = table.map((row) => row.findIndex(Number.isFinite));
  const parts = [...new Set(firstReached)]
    .map((first) => [...nodes.keys()].filter((node) => firstReached[node] === first))
    .sort((one, other) => other.length - one.length);

  const placed = { nodes: [], labels: [], height: 0 };
  let [left, top] = [0, 0];
  for (const members of parts) {
    const own = [...edges.keys()].filter((edge) => members.includes(edges[edge].ends[0]));
    const part = layOutPart(
      members.map((node) => nodes[node]),
      own.map((edge) => ({ ...edges[edge], ends: edges[edge].ends.map((end) => members.indexOf(end)) })),
      embed(members.map((a) => members.map((b) => table[a][b]))),
      width,
    );
    const frame = frameOf([...part.nodes, ...part.labels.filter(Boolean)]);
    if (left > 0 && left + frame.width > width) [left, top] = [0, placed.height + PART_GAP];
    const moved = (box) => box && { ...box, x: box.x + left - frame.left, y: box.y + top - frame.top };
    members.forEach((node, place) => (placed.nodes[node] = moved(part.nodes[place])));
    own.forEach((edge, place) => (placed.labels[edge] = moved(part.labels[place])));
    left += frame.width + PART_GAP;
    placed.height = Math.max(placed.height, top + frame.height);
  }
  return placed;
}

/** A connected part, lying or else standing, and stretched until all its edges' labels have room. */
function layOutPart(nodes, edges, points, width) {
  const room = width - Math.max(...nodes.map((node) => node.width));
  const extent = (some) => Math.max(...some.map(({ x }) => x)) - Math.min(...some.map(({ x }) => x));
  const standing = points.map(({ x, y }) => ({ x: y, y: x }));
  const shapes = LEAST_SQUEEZE * EDGE.x * extent(points) > room ? [standing] : [points, standing];
  const tries = STRETCHES.flatMap((stretch) => shapes.map((shape) => [stretch, shape])).map(
    ([stretch, points]) => {
      const leftmost = Math.min(...points.map(({ x }) => x));
      const across = Math.min(stretch * EDGE.x, room / (extent(points) || 1));
      const wanted = nodes.map((node, place) => ({
        ...node,
        x: (width - room) / 2 + across * (points[place].x - leftmost),
        y: stretch * EDGE.y * points[place].y,
      }));
      const apart = moveApart(wanted);
      return { nodes: apart, labels: placeLabels(edges, apart, width) };
    },
  );
  const labelled = ({ labels }) => labels.filter(Boolean).length;
  return tries.reduce((best, next) => (labelled(next) > labelled(best) ? next : best));
}

/** From the top down, each box sinks until it is clear of those before it. */
function moveApart(boxes) {
  const settled = [];
  for (const box of boxes.toSorted((one, other) => one.y - other.y)) {
    for (let above; (above = settled.find((other) => collide(box, other, NODE_GAP)));) {
      box.y = above.y + (above.height + box.height) / 2 + NODE_GAP.y + 1;
    }
    settled.push(box);
  }
  return boxes;
}

function placeLabels(edges, nodes, pictureWidth) {
  const taken = [...nodes];
  const isFree = (box) =>
    Math.abs(2 * box.x - pictureWidth) <= pictureWidth - box.width &&
    !taken.some((other) => collide(box, other, LABEL_GAP));
  return edges.map(({ ends, width, height }) => {
    const [from, to] = ends.map((end) => nodes[end]);
    const at = (share) => ({
      x: from.x + share * (to.x - from.x),
      y: from.y + share * (to.y - from.y),
      width,
      height,
    });
    const label = ALONG_EDGE.map(at).find(isFree) ?? null;
    if (label) taken.push(label);
    return label;
  });
}

const collide = (one, other, gap) =>
  Math.abs(one.x - other.x) < (one.width + other.width) / 2 + gap.x &&
  Math.abs(one.y - other.y) < (one.height + other.height) / 2 + gap.y;

function frameOf(boxes) {
  const left = Math.min(...boxes.map(({ x, width }) => x - width / 2));
  const top = Math.min(...boxes.map(({ y, height }) => y - height / 2));
  const right = Math.max(...boxes.map(({ x, width }) => x + width / 2));
  const bottom = Math.max(...boxes.map(({ y, height }) => y + height / 2));
  return { left, top, width: right - left, height: bottom - top };
}
