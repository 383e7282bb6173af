// What this tab keeps over a reload, or a visit to another page. Decisions are not kept here.

export const recall = (name) => JSON.parse(sessionStorage.getItem(`ducklink-${name}`));

export function keep(name, value) {
  try {
    sessionStorage.setItem(`ducklink-${name}`, JSON.stringify(value));
  } catch {
    // It is too large. An older value would be wrong.
    sessionStorage.removeItem(`ducklink-${name}`);
  }
}
