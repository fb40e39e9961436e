// The take-off that writers/page.py embeds, and the state of the page. No quantity is computed or converted here.

import { unpackArrays } from "planspot/data.js";
import { formatName, getById } from "planspot/dom.js";
import { GroupIndex } from "planspot/geometry.js";

export const data = unpackArrays(JSON.parse(getById("data").textContent));
export const { summary, scene, rooms, walls, levels } = data;
/** A view of which a selection contains no stroke is null. */
export const { views } = summary;
export const isPartial = summary.unselected_strokes > 0;

const members = new GroupIndex(data.symbol, data.symbols.id.length);

/** One record per symbol, with the columns of the symbol table. */
export const symbols = data.symbols.id.map((_, index) => {
  const symbol = Object.fromEntries(Object.entries(data.symbols).map(([key, column]) => [key, column[index]]));
  return Object.assign(symbol, {
    index,
    rows: members.getRows(index),
    label: data.label[members.getFirstRow(index)],
    name: formatName(symbol.kind ?? symbol.class),
    isDoubtful: symbol.score < scene.lowScoreThreshold,
  });
});
export const symbolsById = new Map(symbols.map((symbol) => [symbol.id, symbol]));

/** Return the eligible symbol with the smallest bounding box that contains (x, y), or undefined. */
export const findEnclosingSymbol = (strokes, x, y, isEligible) =>
  symbols[members.findEnclosingGroup(strokes, x, y, (index) => isEligible(symbols[index]))];

export const state = {
  view: null, // An index into `views`, or null for all counted views.
  units: data.units,
  tab: "totals",
  query: "",
  hiddenLabels: new Set(),
  hoveredLabel: null,
  selection: {}, // May have `symbols`, `room`, `walls` and `rowKey`, and the one `symbol` or `wall` to describe.
  themeRevision: 0,
};

const subscriptions = [];

/** Call `listener` now, and after each `updateState` that changes one of `keys`. */
export function subscribe(keys, listener) {
  subscriptions.push({ keys, listener });
  listener();
}

/** Apply `changes` to the state. A change of view or filter ends the selection, which it may no longer contain. */
export function updateState(changes) {
  if (["view", "query", "hiddenLabels"].some((key) => key in changes)) changes = { selection: {}, ...changes };
  const changedKeys = Object.keys(changes).filter((key) => changes[key] !== state[key]);
  Object.assign(state, changes);
  for (const { keys, listener } of subscriptions) if (keys.some((key) => changedKeys.includes(key))) listener();
}

/** Return the tables and measurements as text in the current units. */
export const getDisplay = () => data.display[state.units];

/** Return the size of `symbol` as text, with its unit if `includesUnit`. */
export function formatSymbolSize(symbol, includesUnit = true) {
  const { symbolSizes, sizeUnit } = getDisplay();
  return `${symbolSizes[symbol.index]} ${includesUnit ? sizeUnit : ""}`.trim();
}

export const formatRoomName = (room) => [room.number, room.name].filter(Boolean).join(" ");

/** Return whether a symbol, room or wall belongs to the selected view. */
export const isInView = (record) => state.view === null || record.view === state.view;

/** Return the level of the view with the index `view`, or undefined if that is not counted. */
export const findLevel = (view) => levels.find((level) => level.view === view);

/** Return the sentence that says why `view` is not counted. */
export const formatExclusion = (view) => `Not counted${view.reason ? `: ${view.reason}` : ""}.`;
