// The plan: stroke styles, overlays, pointer input and the display options below it.

import { BuildingOverlay } from "planspot/building.js";
import { HIDDEN, PlanCanvas } from "planspot/canvas.js";
import { getViewFrames } from "planspot/components.js";
import { addControls, addTooltip } from "planspot/controls.js";
import { createElement, createSwatch, formatName, getById, setChildren } from "planspot/dom.js";
import {
  data,
  findEnclosingSymbol,
  formatRoomName,
  formatSymbolSize,
  getDisplay,
  rooms,
  scene,
  state,
  subscribe,
  symbols,
  updateState,
  views,
  walls,
} from "planspot/page/model.js";
import { compileFilter } from "planspot/page/symbol_list.js";
import { findWallRowKey, getRoomRowKey } from "planspot/page/tables.js";
import { getClassStyle, getCssVariable, getDimmedStyle, toCssColour } from "planspot/theme.js";

const MIN_NUMBERED_SYMBOL_PIXELS = 10;

const { classes } = scene;
export const plan = new PlanCanvas(getById("plan"), scene);
const getRoomLines = (room) => [formatRoomName(room), getDisplay().rooms[room.id][0]];
const building = new BuildingOverlay(rooms, walls, getRoomLines);

/** The overlay that marks each symbol with its schedule number. */
const numbers = {
  isShown: false,
  drawLabels(layout, { scale, left, top, pixelRatio }) {
    if (!this.isShown) return;
    const colour = getCssVariable("canvas-background");
    const backgrounds = classes.map((entry) => toCssColour(getClassStyle(entry).colour));
    for (const symbol of symbols) {
      if (!symbol.number || plan.styleByRow[symbol.rows[0]] !== symbol.label) continue;
      if (symbol.length_mm * scale < MIN_NUMBERED_SYMBOL_PIXELS * pixelRatio) continue;
      const [x, y] = plan.toSceneCoordinates([symbol.x_mm, symbol.y_mm]);
      const background = backgrounds[symbol.label];
      layout.drawLabel([`${symbol.number}`], x * scale + left, top - y * scale, { colour, background });
    }
  },
};

/** Colour what is counted by class. Grey what is not counted, and dim what a filter, row or hover excludes. */
function updateStyles() {
  const dimmedIndex = classes.length;
  const uncountedIndex = classes.length + 1;
  const styleByLabel = classes.map((_, label) => {
    if (state.hiddenLabels.has(label)) return HIDDEN;
    return state.hoveredLabel === null || state.hoveredLabel === label ? label : dimmedIndex;
  });
  const { rowKey, symbols: rowSymbols = [] } = state.selection;
  const focusedSymbols = new Set(rowKey && rowSymbols);
  const isMatch = symbols.map(focusedSymbols.size ? (symbol) => focusedSymbols.has(symbol) : compileFilter());
  const styleByRow = data.label.map((label, row) => {
    const style = label < 0 ? dimmedIndex : styleByLabel[label];
    if (style !== label) return style;
    if (data.symbol[row] >= 0 && !isMatch[data.symbol[row]]) return dimmedIndex;
    return data.counted[row] ? style : uncountedIndex;
  });
  plan.frames = getViewFrames(plan, views);
  plan.setStyles(styleByRow, [...classes.map(getClassStyle), getDimmedStyle(), getDimmedStyle("context")]);
}

const getSelectedRows = () => (state.selection.symbols ?? []).flatMap((symbol) => [...symbol.rows]);

function updateHighlight() {
  const { room, walls = [] } = state.selection;
  Object.assign(building, { selectedRooms: room ? [room] : [], selectedWalls: walls });
  plan.displayUnits = state.units;
  plan.highlightRows(getSelectedRows());
}

/** Select `selection` and zoom to it. */
export function showSelection(selection) {
  updateState({ selection });
  const box = plan.strokes.computeBounds(getSelectedRows());
  for (const other of [selection, selection.room, ...(selection.walls ?? [])].map((record) => record?.box)) {
    other?.forEach((value, side) => (box[side] = (side < 2 ? Math.min : Math.max)(box[side], value)));
  }
  plan.zoomToDetail(box);
}

/** Limit the figures to the view with the index `view`, or to none if it is null, and zoom to it. */
export function showView(view) {
  updateState({ view });
  plan.zoomToBox(view === null ? scene.extent : plan.toSceneCoordinates(views[view].bbox_mm));
}

/** Return what lies at a screen `point`. Strokes and centrelines take precedence over areas. */
function hitTest(point) {
  const rows = plan.findStrokesAt(...point);
  const position = plan.camera.toPlanCoordinates(...point);
  const strokeSymbol = symbols[data.symbol[rows.find((row) => data.symbol[row] >= 0)]];
  if (strokeSymbol) return { symbol: strokeSymbol };
  const wall = building.findWallAt(...position, plan.camera.scale);
  if (wall) return { wall };
  const symbol = findEnclosingSymbol(plan.strokes, ...position, ({ label }) => !state.hiddenLabels.has(label));
  return symbol ? { symbol } : { room: building.findRoomAt(...position), row: rows[0] };
}

function selectHit({ symbol, wall, room }) {
  if (symbol) updateState({ tab: "symbols", selection: { symbol, symbols: [symbol] } });
  else if (wall) updateState({ tab: "walls", selection: { wall, walls: [wall], rowKey: findWallRowKey(wall) } });
  else if (room) updateState({ tab: "rooms", selection: { room, rowKey: getRoomRowKey(room) } });
  else updateState({ selection: {} });
}

function listTooltipParts({ symbol, wall, room, row }) {
  if (symbol) return [symbol.name, symbol.type, formatSymbolSize(symbol), !symbol.counted && "not counted"];
  if (wall) return [formatName(wall.position), ...getDisplay().walls[wall.id].slice(0, 2)];
  if (row === undefined) return room ? getRoomLines(room) : [];
  return [formatName(classes[data.label[row]]?.name ?? "unlabelled"), `layer ${scene.layers[scene.layer[row]]}`];
}

function addOptions() {
  const wallKey = createElement(
    "span",
    { id: "wall-key", hidden: "" },
    ["exterior", "interior"].map((position) => [createSwatch(`var(--${position}-wall)`), position]),
  );
  const createToggle = (text, target, property) => {
    const onchange = (event) => {
      target[property] = event.target.checked;
      wallKey.hidden = !building.showsWalls;
      plan.repaint();
    };
    const attributes = { type: "checkbox", autocomplete: "off", checked: target[property] ? "" : null, onchange };
    return createElement("label.chip", {}, createElement("input", attributes), text);
  };
  const unitButtons = Object.keys(data.display).map((units) =>
    createElement("button", { value: units, onclick: () => updateState({ units }) }, formatName(units)),
  );
  setChildren(
    getById("options"),
    scene.texts.content.length > 0 && createToggle("Text", plan, "showsTexts"),
    symbols.length > 0 && createToggle("Schedule numbers", numbers, "isShown"),
    rooms.length > 0 && createToggle("Rooms", building, "showsRooms"),
    walls.length > 0 && [createToggle("Centrelines", building, "showsWalls"), wallKey],
    createElement("div", { id: "units", role: "group", "aria-label": "Display units" }, unitButtons),
  );
  subscribe(["units"], () => {
    for (const button of unitButtons) button.setAttribute("aria-pressed", button.value === state.units);
  });
}

/** Draw the plan and keep it up to date. */
export function addPlan() {
  plan.annotations = [numbers, building];
  const showTooltip = addTooltip(plan);
  addControls(plan, {
    onClick: (point) => selectHit(hitTest(point)),
    onHover: (point) => showTooltip(point, point && listTooltipParts(hitTest(point)).filter(Boolean).join(" · ")),
  });
  addOptions();
  subscribe(["hiddenLabels", "hoveredLabel", "query", "selection", "themeRevision"], updateStyles);
  subscribe(["selection", "units"], updateHighlight);
}
