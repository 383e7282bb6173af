// The panel: beside the text on a wide screen, and over it on a narrow one.
//
// It is opened on a subject: { document, span } and any of
//   answer      the link that the text shows for the span
//   progress    a line about the review
//   skip, unselect            what those buttons do
//   onDecided, onLeave, onClose   called after a decision, to take the focus back, and when the subject goes

import { button, byId, html, isNarrow, show } from "../common/dom.js";
import { call } from "../common/server.js";
import { quoted } from "../common/spans.js";
import { loadInto, placeStatus } from "../common/status.js";
import { decisions } from "../decisions/store.js";
import { boxView, portraitView } from "./entity.js";
import { MentionView } from "./mention.js";

const [panel, body] = [byId("panel"), byId("panel-body")];
const HINT = body.firstElementChild;

let mention = null;
/** The pages that Back leads through, each { title, content, scroll }. The last is shown. */
let pages = [];

export function openMention(subject) {
  const view = new MentionView(subject, {
    ...browsing,
    onDecided: () => view === mention && decided(subject),
  });
  open(view, quoted(subject.span.text), view.content);
}

export function openEntity(id) {
  reset();
  browsing.portray({ id, name: id });
}

/** Show something that is about no mention. */
export const showInPanel = (title, content) => open(null, title, content);

export function closePanel() {
  const subject = mention?.subject;
  const hadFocus = panel.contains(document.activeElement);
  reset();
  draw();
  if (hadFocus) subject?.onLeave?.();
}

/** Go back to the mention in the text. On a narrow screen that means closing. */
export function leavePanel() {
  if (mention && !mention.subject.onLeave) return;
  if (isNarrow()) closePanel();
  else mention?.subject.onLeave();
}

const decided = (subject) => (subject.onDecided ?? leavePanel)();

function reset() {
  const subject = mention?.subject;
  [mention, pages] = [null, []];
  subject?.onClose?.();
}

function open(view, title, content) {
  reset();
  mention = view;
  push(title, content);
}

const browsing = {
  portray: ({ id, name }) =>
    browse(name, async (page) => {
      const portrait = await call("/portrait", { id, count: 6 });
      page.title = portrait.entity.name;
      drawHead();
      return portraitView(portrait, { ...browsing, chooser: mention?.chooser(portrait.entity) });
    }),
  openBox: (relation) =>
    browse(relation, async () => boxView(await call("/box", { relation, count: 15 }), browsing)),
};

function browse(title, load) {
  const place = html("div", { class: "stack" });
  const page = push(title, place);
  loadInto(place, "Loading…", () => load(page));
}

function push(title, content) {
  if (pages.length) pages.at(-1).scroll = body.scrollTop;
  pages.push({ title, content, scroll: 0 });
  draw();
  return pages.at(-1);
}

function back() {
  pages.pop();
  draw();
}

function draw() {
  const page = pages.at(-1);
  document.body.classList.toggle("panel-open", Boolean(page));
  drawHead();
  show(body, page?.content ?? HINT).scrollTop = page?.scroll ?? 0;
  show(byId("panel-buttons"), mention?.buttons);
  if (page) panel.focus({ preventScroll: true });
  placeStatus();
}

function drawHead() {
  const close = () => {
    panel.focus({ preventScroll: true });
    closePanel();
  };
  show(
    byId("panel-head"),
    pages.length > 0 && [
      html("h2", { dir: "auto" }, pages.at(-1).title),
      pages.length > 1 && button("Back", back),
      button("Close", close, { class: "small close" }),
    ],
  );
}

byId("backdrop").addEventListener("click", ({ detail }) => detail < 2 && closePanel());
byId("backdrop").addEventListener("mousedown", (event) => event.preventDefault());
decisions.addEventListener("change", () => mention?.update());
