// Place the nodes of a connected graph by stress majorisation, so that the same graph is drawn alike.

const ROUNDS = 200;

/** The number of edges between any two nodes, or Infinity. `ends` has a pair of node numbers for each edge. */
export function hops(count, ends) {
  const table = Array.from({ length: count }, (_, a) =>
    Array.from({ length: count }, (_, b) => (a === b ? 0 : Infinity)),
  );
  for (const [a, b] of ends) if (a !== b) table[a][b] = table[b][a] = 1;
  for (const [via, onward] of table.entries()) {
    for (const row of table) onward.forEach((rest, b) => (row[b] = Math.min(row[b], row[via] + rest)));
  }
  return table;
}

/** Points that are about as far apart as `table` says, with their longest axis horizontal. */
export const embed = (table) => lieFlat(majorise(table));

function majorise(table) {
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

function lieFlat(places) {
  const mean = (value) => places.reduce((sum, place) => sum + value(place), 0) / places.length;
  const [cx, cy] = [mean(({ x }) => x), mean(({ y }) => y)];
  const covariance = mean(({ x, y }) => (x - cx) * (y - cy));
  const angle =
    Math.atan2(
      2 * covariance,
      mean(({ x, y }) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return places.map(({ x, y }) => ({ x: x * cos + y * sin, y: y * cos - x * sin }));
}
