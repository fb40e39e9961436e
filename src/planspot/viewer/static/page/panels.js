// The header, the tabs and the panels behind them.

import { formatViewTitle } from "planspot/components.js";
import { createDiagnosticList, describeDiagnostics, summarizeDiagnostics } from "planspot/diagnostics.js";
import { createElement, formatCount, formatName, formatNumber, getById, setChildren } from "planspot/dom.js";
import {
  data,
  findLevel,
  formatExclusion,
  isPartial,
  levels,
  rooms,
  state,
  subscribe,
  summary,
  updateState,
  views,
  walls,
} from "planspot/page/model.js";
import { createRoomTable, createTotals, createWallTables } from "planspot/page/tables.js";

const diagnostics = describeDiagnostics(summary);
const viewEntries = [...views.entries()].filter(([, view]) => view);
const hasViewChoice = viewEntries.length > 1 || viewEntries.some(([, view]) => !view.counted || view.multiplier > 1);

function showText(id, text) {
  Object.assign(getById(id), { hidden: !text, textContent: text || "" });
}

function renderViewInformation() {
  const view = views[state.view];
  const scopeLevels = view ? [findLevel(state.view)].filter(Boolean) : levels;
  const scales = [...new Set(scopeLevels.map((level) => level.scale))];
  const isGuessed = scales.length ? scopeLevels.some((level) => level.isScaleGuessed) : summary.scale.guessed;
  setChildren(
    getById("scale"),
    isGuessed && createElement("span.badge", {}, "Guessed scale"),
    `Scale: ${scales[0] ?? summary.scale.description}`,
    scales.length > 1 && " (first view; see Views for the others)",
  );
  getById("views").value = state.view ?? "";
  let note;
  if (view && !view.counted) note = formatExclusion(view);
  else if (view?.multiplier > 1) note = `One of ${view.multiplier} identical floors, which the totals all include.`;
  showText("view-note", note);
}

function addHeader(showView) {
  const floorCount = levels.reduce((sum, level) => sum + level.multiplier, 0);
  const scopeName = isPartial ? "Whole selection" : "Whole building";
  const createOption = ([index, view]) =>
    createElement("option", { value: index }, formatViewTitle(view, index), !view.counted && " (not counted)");
  const menu = setChildren(
    getById("views"),
    createElement("option", { value: "" }, scopeName, floorCount > 1 && `, ${floorCount} floors`),
    viewEntries.map(createOption),
  );
  menu.hidden = !hasViewChoice;
  menu.onchange = () => showView(menu.value === "" ? null : Number(menu.value));
  const strokeCounts = [summary.strokes, summary.strokes + summary.unselected_strokes].map(formatNumber).join(" of ");
  showText("partial", isPartial && `Part of the drawing (${strokeCounts} strokes). The totals cover only this part.`);
  showText("warnings", diagnostics.some(({ effect }) => effect !== "none") && summarizeDiagnostics(diagnostics));
  getById("warnings").onclick = () => updateState({ tab: "checks" });
  subscribe(["view"], renderViewInformation);
}

function createViewList(showView) {
  const createEntry = ([index, view]) => {
    const level = findLevel(index);
    const counts = Object.entries(view.counts).map(([name, count]) => `${formatName(name)} ${formatNumber(count)}`);
    const facts = [
      formatName(view.kind),
      view.level && view.title !== view.level && view.title,
      level?.page && `page ${level.page}`,
      level && `counted ${level.multiplier > 1 ? `for ${formatCount(level.multiplier, "floor")}` : "once"}`,
      level?.scale,
    ];
    return createElement(
      "button.entry.link",
      { "data-key": `view:${index}`, onclick: () => showView(state.view === index ? null : index) },
      createElement("b", {}, formatViewTitle(view, index)),
      createElement("span.muted", {}, facts.filter(Boolean).join(" · ")),
      view.counted
        ? createElement("span", {}, counts.join(" · "))
        : createElement("span.excluded", {}, formatExclusion(view)),
    );
  };
  return viewEntries.map(createEntry);
}

function createCheckList(showSelection) {
  const createEntry = ({ topic, message, box }, index) => {
    const rowKey = `check:${index}`;
    return createElement(
      "button.entry.link",
      { "data-key": rowKey, onclick: () => showSelection({ rowKey, box }) },
      createElement("span.muted", {}, topic),
      message,
    );
  };
  return [
    diagnostics.length > 0 && createDiagnosticList(diagnostics),
    data.checks.length > 0 && createElement("h2", {}, "To check on the plan"),
    ...data.checks.map(createEntry),
  ];
}

function markCurrentRows() {
  const keys = [state.selection.rowKey, `view:${state.view}`];
  for (const row of document.querySelectorAll("[aria-current]")) row.removeAttribute("aria-current");
  const panel = getById(`${state.tab}-panel`);
  for (const row of keys.map((key) => panel.querySelector(`[data-key="${key}"]`)).filter(Boolean)) {
    row.setAttribute("aria-current", true);
    // scrollIntoView would also scroll the page, and move the plan off a phone's screen.
    const [rowBox, panelBox] = [row, panel].map((element) => element.getBoundingClientRect());
    if (rowBox.bottom < panelBox.top + rowBox.height || rowBox.top > panelBox.bottom - rowBox.height / 2) {
      panel.scrollTop += rowBox.top - panelBox.top - panelBox.height / 2;
    }
  }
}

/** Fill the header and the panels, and keep them up to date. The callbacks change the state and zoom the plan. */
export function addPanels({ showSelection, showView }) {
  const createQuantities = (createContent, emptyText) => () => {
    const isCounted = views[state.view]?.counted ?? true;
    const content = isCounted ? createContent(showSelection) : [];
    return content.length
      ? content
      : createElement("p.empty", {}, isCounted ? emptyText : "This view adds nothing to the totals.");
  };
  const tabs = [
    { name: "totals", createContent: createQuantities(createTotals, "Nothing is counted here.") },
    { name: "symbols" },
    rooms.length > 0 && {
      name: "rooms",
      createContent: createQuantities(createRoomTable, "No closed room was found here."),
    },
    walls.length > 0 && { name: "walls", createContent: createQuantities(createWallTables, "No wall was found here.") },
    hasViewChoice && { name: "views", createContent: () => createViewList(showView), isConstant: true },
    diagnostics.length + data.checks.length > 0 && {
      name: "checks",
      createContent: () => createCheckList(showSelection),
      isConstant: true,
    },
  ].filter(Boolean);
  for (const tab of tabs) {
    const attributes = {
      role: "tab",
      "aria-controls": `${tab.name}-panel`,
      onclick: () => updateState({ tab: tab.name }),
    };
    tab.button = getById("tabs").appendChild(createElement("button", attributes, formatName(tab.name)));
  }
  addHeader(showView);
  subscribe(["tab", "view", "units", "themeRevision"], () => {
    const tab = tabs.find(({ name }) => name === state.tab);
    const panel = getById(`${tab.name}-panel`);
    for (const { button } of tabs) button.setAttribute("aria-selected", button === tab.button);
    for (const other of document.querySelectorAll("[role=tabpanel]")) other.hidden = other !== panel;
    if (tab.createContent && !(tab.isConstant && panel.firstChild)) setChildren(panel, tab.createContent());
  });
  subscribe(["tab", "view", "units", "themeRevision", "selection"], markCurrentRows);
}
