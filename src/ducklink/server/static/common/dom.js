// Elements are only ever made here, from nodes and strings, so no text is read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** The attributes that make any element a button, for the mouse and the keyboard. */
export function pressable(action) {
  const onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    action(event);
  };
  return { role: "button", tabindex: 0, onclick: action, onkeydown };
}

/** Replace an element's children. They may be nested in arrays, and false or null for none. */
export function show(element, ...children) {
  element.replaceChildren();
  return fill(element, {}, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const button = (label, onclick, more = {}) =>
  html("button", { type: "button", class: "small", onclick, ...more }, label);

export const quiet = (...children) => html("span", { class: "quiet" }, children);

/** A titled list, or nothing if it has no items. */
export const section = (title, items) =>
  items.length > 0 &&
  html(
    "section",
    {},
    html("h3", { class: "heading" }, title),
    html(
      "ul",
      { class: "list" },
      items.map((item) => html("li", {}, item)),
    ),
  );

export const counted = (count, thing, things = `${thing}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? thing : things}`;

/** Whether the panel lies over the text, and not beside it. The style sheet has the same width. */
export const isNarrow = () => matchMedia("(max-width: 60rem)").matches;
