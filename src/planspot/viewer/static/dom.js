// DOM construction and text formatting. Strings become text nodes, so drawing content is never parsed as HTML.

/** Return the element with the given `id`. */
export const getById = (id) => document.getElementById(id);

/**
 * Create an element, as in `createElement("button.primary", { onclick, "aria-pressed": true }, "Save")`.
 * @param {string} selector A tag name followed by class names.
 * @param {object} attributes Attributes, "on" event handlers and a `style` object. Null values are omitted.
 * @param {...*} children As for `setChildren`.
 */
export function createElement(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null) node.setAttribute(name, value);
  }
  return setChildren(node, ...children);
}

/** Replace the children of `node`, and return it. Arrays are flattened; false and null are omitted. */
export function setChildren(node, ...children) {
  node.replaceChildren(...children.flat(2).filter((child) => child != null && child !== false));
  return node;
}

/** Return a square of the CSS colour `colour`. */
export const createSwatch = (colour) => createElement("span.swatch", { style: { color: colour } });

/** Convert the first letter of `text` to upper case. */
export const capitalize = (text) => text.replace(/^./, (letter) => letter.toUpperCase());

/** Format a class or kind name: "sliding_door" gives "Sliding door". */
export const formatName = (name) => capitalize(name.replaceAll("_", " "));
const NUMBER_FORMAT = new Intl.NumberFormat("en");

/** Format `value` with thousands separators. */
export const formatNumber = (value) => NUMBER_FORMAT.format(value);

/** Format `count` with the singular or plural of `noun`. */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Format a score from 0 to 1 as a percentage, rounded down. */
export const formatPercent = (score) => `${Math.floor(100 * score + 1e-4)}%`;

/** Return whether the target of a keyboard event is a control that consumes keys. */
export const isTextInputEvent = (event) => event.target.matches("input:not([type=checkbox]), select");
