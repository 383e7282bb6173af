// Where labelled documents are kept: in the server's file, or in this browser.
//
// A shelf has read(), and replace(revisions, documents), which resolves to the documents as they were stored.
// That fails with the status CONFLICT if another tab has changed those texts meanwhile.

import { call, ServerError } from "../common/server.js";

export const CONFLICT = 409;
const STORE = "documents";

export const hasDecisions = (document) => document.mentions.length > 0 || !document.partial;

export const fileShelf = {
  read: () => call("/corrections"),
  replace: (revisions, documents) => call("/corrections", {}, { revisions, documents }),
};

/** Each linker has its own, since the same address may serve another KB tomorrow. */
export function browserShelf(linker) {
  const own = async (store) => (await result(store.getAll())).filter((one) => one.linker === linker);
  const replace = (revisions, documents) =>
    transaction("readwrite", async (store) => {
      const stored = await own(store);
      const replaced = stored.filter((one) => revisions.includes(one.revision));
      const isUnseen = (one) => !replaced.includes(one) && documents.some(({ text }) => text === one.text);
      if (replaced.length < revisions.length || stored.some(isUnseen)) {
        throw new ServerError("Another tab has changed these decisions. Try again.", CONFLICT);
      }
      for (const revision of revisions) store.delete(revision);
      const added = documents.filter(hasDecisions).map(async (document) => {
        const one = { id: replaced.find(({ text }) => text === document.text)?.id, ...document, linker };
        return { ...one, revision: await result(store.add(one)) };
      });
      return Promise.all(added);
    });
  return { read: () => transaction("readonly", own), replace };
}

/** The documents of every shelf in this browser, by linker. */
export async function readBrowserShelves() {
  const shelves = new Map();
  for (const one of await transaction("readonly", (store) => result(store.getAll()))) {
    shelves.set(one.linker, [...(shelves.get(one.linker) ?? []), one]);
  }
  return shelves;
}

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Resolves only once the browser has stored what `work` wrote. */
async function transaction(mode, work) {
  const opening = indexedDB.open("ducklink");
  opening.onupgradeneeded = () =>
    opening.result.createObjectStore(STORE, { keyPath: "revision", autoIncrement: true });
  const database = await result(opening);
  const running = database.transaction(STORE, mode, { durability: "strict" });
  const stored = new Promise((resolve, reject) => {
    running.oncomplete = resolve;
    running.onabort = () => reject(new Error(`The browser's storage failed: ${running.error?.message}`));
  });
  try {
    return (await Promise.all([work(running.objectStore(STORE)), stored]))[0];
  } finally {
    database.close();
  }
}
