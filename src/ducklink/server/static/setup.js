// What the server serves, and where it has decisions kept.

import { byId, counted } from "./common/dom.js";
import { call } from "./common/server.js";
import { sayFailure } from "./common/status.js";
import { offerOtherShelves } from "./decisions/elsewhere.js";
import { browserShelf, fileShelf } from "./decisions/shelves.js";
import { decisions } from "./decisions/store.js";

/**
 * Resolves to { name, entities, method, corrections, review }, once the decisions have been read.
 * It asks each time, since the server may have been started anew with other options.
 */
export async function connect() {
  const setup = await call("/setup");
  const { name, entities, method, corrections, review } = setup;
  byId("served").textContent = `${name} · ${counted(entities, "entity", "entities")} · ${method}`;
  byId("review-tab").hidden = !review;
  byId("download").hidden = Boolean(corrections);
  byId("enter-key").hidden = true;
  if (corrections) decisions.use(fileShelf, `file-${corrections}`);
  else decisions.use(browserShelf(name), `browser-${name}`);
  // A text can still be linked if the decisions cannot be read.
  await Promise.all([decisions.refresh(), offerOtherShelves(setup)]).catch(sayFailure);
  return setup;
}
