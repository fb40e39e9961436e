// The schedule's tables. Every cell is text from the table model, which the workbook also uses.

import { formatViewTitle } from "planspot/components.js";
import { capitalize, createElement } from "planspot/dom.js";
import { createClassSwatch } from "planspot/page/legend.js";
import {
  findLevel,
  formatRoomName,
  getDisplay,
  isInView,
  levels,
  rooms,
  state,
  symbolsById,
  views,
  walls,
} from "planspot/page/model.js";

const hasOneFloor = levels.length < 2 && levels.every((level) => level.multiplier === 1);

/** Return the table `name`, with the cells of each row and of the footer by column key. */
function getTable(name) {
  const table = getDisplay().tables[name];
  const indexCells = (cells) => Object.fromEntries(table.columns.map(({ key }, index) => [key, cells[index]]));
  return {
    ...table,
    rows: table.rows.map((row, index) => ({ ...row, key: `${name}:${index}`, cells: indexCells(row.cells) })),
    footer: table.footer && indexCells(table.footer),
  };
}

/** Return those columns of `table` that have one of `keys` and a value in some row. */
function selectColumns(table, ...keys) {
  return keys
    .flatMap((key) => table.columns.filter((column) => column.key === key))
    .filter(({ key }) => table.rows.some((row) => row.cells[key]))
    .map((column) => ({ ...column, className: column.key }));
}

/** Return the columns of the total and the levels. The figure of the selected view comes first. */
function selectQuantityColumns(table) {
  const total = { key: "total", heading: "Total", isNumeric: true, className: "total" };
  const unit = selectColumns(table, "unit").map((column) => ({ ...column, heading: "" }));
  const createLevelColumn = ({ key, name, view, multiplier }) => ({
    key,
    heading: name,
    subheading: [view !== null && `view ${view + 1}`, multiplier > 1 && `× ${multiplier}`].filter(Boolean).join(" "),
    isNumeric: true,
    className: "level",
  });
  if (hasOneFloor) return [total, ...unit];
  if (state.view === null) return [total, ...unit, ...levels.map(createLevelColumn)];
  const level = { ...total, key: findLevel(state.view).key, heading: "This view" };
  return [level, ...unit, { ...total, heading: "All floors", className: "level" }];
}

const createLabelColumn = (heading) => ({ key: "label", heading, className: "label" });
const joinLabel = (...parts) => capitalize(parts.filter(Boolean).join(", "));

function createCells(tag, columns, cells) {
  return columns.map(({ key, className, isNumeric }) =>
    createElement(`${tag}.${className}${isNumeric && key !== "number" ? ".numeric" : ""}`, {}, cells[key]),
  );
}

/** Return a row. With a `selection`, a click or Enter passes that to `showSelection`. */
function createRow(columns, { key, cells, className, selection, heading }, showSelection) {
  if (heading) return createElement("tr", {}, createElement("th", { colspan: columns.length }, heading));
  const onclick = () => showSelection({ ...selection, rowKey: key });
  const onkeydown = (event) => void (event.key === "Enter" && onclick());
  return createElement(
    ["tr", className, selection && "link"].filter(Boolean).join("."),
    selection ? { "data-key": key, tabindex: 0, onclick, onkeydown } : {},
    createCells("td", columns, cells),
  );
}

function createTable(name, title, columns, rows, footer, showSelection) {
  if (!rows.length) return [];
  const headings = Object.fromEntries(
    columns.map(({ key, heading, subheading }) => [
      key,
      [createElement("span", { title: heading }, heading), subheading && ` ${subheading}`],
    ]),
  );
  const footerCells = footer && { ...footer, number: "", label: "Total" };
  return [
    title && createElement("h2", {}, title),
    createElement(
      "table",
      { "data-table": name },
      createElement("thead", {}, createElement("tr", {}, createCells("th", columns, headings))),
      createElement(
        "tbody",
        {},
        rows.map((row) => createRow(columns, row, showSelection)),
      ),
      footer && createElement("tfoot", {}, createRow(columns, { cells: footerCells })),
    ),
  ];
}

/** Return the rows that have a quantity in the selected view, linked to it and labelled by `getLabel(row, isChild)`. */
function linkRows(table, getLabel) {
  const quantityKey = state.view === null ? "total" : findLevel(state.view).key;
  let lastChildIndex = -1;
  return table.rows.flatMap((row, index) => {
    const isChild = index <= lastChildIndex;
    if (row.childCount) lastChildIndex = index + row.childCount;
    if (!row.cells[quantityKey]) return [];
    const selection = {
      symbols: row.symbols.map((id) => symbolsById.get(id)).filter(isInView),
      walls: row.walls.map((id) => walls[id]).filter(isInView),
    };
    const [symbol] = selection.symbols;
    const swatch = table.title === "Summary" && symbol && !isChild && createClassSwatch(symbol.label, symbol.counted);
    return {
      ...row,
      cells: { ...row.cells, label: [swatch, getLabel(row, isChild)] },
      className: isChild ? "child" : "parent",
      selection: (symbol || selection.walls.length > 0) && selection,
    };
  });
}

const createNotes = (table) => table.notes.map((note) => createElement("p.notice", {}, note));

/** Return the summary by class and kind, then the schedules of doors and windows. */
export function createTotals(showSelection) {
  const createSection = (name, heading, getLabel, ...keys) => {
    const table = getTable(name);
    const columns = [
      ...selectColumns(table, "number"),
      ...selectColumns(table, "tag"),
      createLabelColumn(heading),
      ...selectColumns(table, ...keys),
      ...selectQuantityColumns(table),
    ];
    const title = name !== "summary" && table.title;
    return createTable(name, title, columns, linkRows(table, getLabel), table.footer, showSelection);
  };
  const getSummaryLabel = ({ cells, childCount }, isChild) =>
    joinLabel(
      !isChild && !cells.kind.endsWith(` ${cells.item}`) && cells.item,
      !childCount && cells.kind,
      cells.status,
    );
  const getLineLabel =
    (fallback) =>
    ({ cells }) =>
      joinLabel(cells.kind || cells.item || fallback, cells.status);
  const sections = [
    createSection("summary", "Item", getSummaryLabel),
    createSection("doors", "Kind", getLineLabel("door"), "width", "height"),
    createSection("windows", "Kind", getLineLabel("window"), "width", "height"),
  ].flat();
  return sections.length ? [...createNotes(getTable("summary")), ...sections] : [];
}

/** Return the centreline lengths by position and thickness, with one table per basis. */
export function createWallTables(showSelection) {
  const table = getTable("walls");
  const { sizeUnit } = getDisplay();
  const formatThickness = (text) => (/\d$/.test(text) ? `${text} ${sizeUnit}`.trim() : text);
  const rows = linkRows(table, ({ cells, childCount }, isChild) =>
    joinLabel(!isChild && cells.item, !childCount && formatThickness(cells.thickness)),
  );
  const columns = [createLabelColumn("Position and thickness"), ...selectQuantityColumns(table)];
  const sections = [...new Set(rows.map((row) => row.cells.basis))].flatMap((basis) => {
    const members = rows.filter((row) => row.cells.basis === basis);
    return createTable("walls", joinLabel("length", basis), columns, members, null, showSelection);
  });
  return sections.length ? [...createNotes(table), ...sections] : [];
}

/** Return the key of the first row of the wall table that holds `wall` and is no subtotal. */
export const findWallRowKey = (wall) =>
  getTable("walls").rows.find((row) => !row.childCount && row.walls.includes(wall.id))?.key;

export const getRoomRowKey = (room) => `room:${room.id}`;

/** Return the rooms under the names of their levels. */
export function createRoomTable(showSelection) {
  const table = getTable("rooms");
  const hasMultiplier = levels.some((level) => level.multiplier > 1);
  const columns = [createLabelColumn("Room"), ...selectColumns(table, "area", "perimeter", hasMultiplier && "total")];
  let previousRoom;
  const rows = table.rows.flatMap(({ cells }) => {
    const room = rooms[cells.id];
    if (!isInView(room)) return [];
    const label = formatRoomName(room) || createElement("span.muted", {}, `Room #${room.id}`);
    const row = { key: getRoomRowKey(room), cells: { ...cells, label }, selection: { room } };
    const startsLevel = !hasOneFloor && room.view !== null && room.view !== previousRoom?.view;
    previousRoom = room;
    return startsLevel ? [{ heading: formatViewTitle(views[room.view], room.view) }, row] : [row];
  });
  const footer = (state.view === null || hasOneFloor) && table.footer;
  return rows.length
    ? [...createNotes(table), ...createTable("rooms", null, columns, rows, footer, showSelection)]
    : [];
}
