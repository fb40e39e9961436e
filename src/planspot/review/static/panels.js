// The panels of the editor: top bar, class palette, quantities, warnings, selection bar and help dialog.

import { createDiagnosticList, describeDiagnostics, summarizeDiagnostics } from "planspot/diagnostics.js";
import {
  getById,
  createElement,
  setChildren,
  formatNumber,
  formatCount,
  createSwatch,
  formatName,
} from "planspot/dom.js";
import { getClassStyle, toCssColour } from "planspot/theme.js";
import { downloadFile, getEditorUrl } from "review/api.js";
import { assignClassKeys, formatKey, executeCommand, isApplicable } from "review/commands.js";
import { setClass } from "review/edits.js";

const TOAST_DURATION_MS = 4000;

const createKeyLabel = (key) => key && createElement("kbd", {}, formatKey(key));

/** Return whether the element `id` is or contains a focused menu, which rendering it again would close. */
const hasFocusedMenu = (id) => document.activeElement.matches(`select#${id}, #${id} select`);

/** Initialise the panels, and update them on the events of `editor`. */
export function addPanels(editor, commands, stages) {
  const addListener = (event, listener) => editor.addEventListener(event, listener);
  addTopBar(editor, commands);
  addClassFilter(editor);
  addToast(editor);
  const keys = Object.values(commands).map(({ keys: [key], help }) => [
    createElement("dt", {}, createKeyLabel(key)),
    createElement("dd", {}, help),
  ]);
  setChildren(getById("help-keys"), keys);
  addListener("labels", () => renderProgress(editor, stages));
  addListener("labels", () => renderClassPalette(editor));
  addListener("labels", () => renderQuantities(editor));
  addListener("labels", () => renderDrawingInfo(editor));
  addListener("selection", () => renderSelectionBar(editor, commands));
  addListener("labels", () => hasFocusedMenu("selection") || renderSelectionBar(editor, commands));
}

function addTopBar(editor, commands) {
  const { name, formats, next, hasList, journalPath } = editor.initialData;
  document.title = `${name} · planspot review`;
  getById("name").textContent = name;
  getById("status").title = `Corrections are stored in ${journalPath}`;
  if (hasList) Object.assign(getById("home"), { href: "/", textContent: "All drawings" });
  if (next) getById("next").href = getEditorUrl(next);
  for (const button of document.querySelectorAll("[data-command]")) {
    button.onclick = () => executeCommand(editor, commands[button.dataset.command]);
  }
  getById("export").append(
    ...formats.map((suffix) => createElement("option", { value: suffix }, suffix.toUpperCase())),
  );
  getById("export").onchange = ({ target }) => {
    const suffix = target.value;
    target.value = "";
    editor.showMessage(`Preparing the ${suffix.toUpperCase()} file…`);
    // The export follows the pending edits, but does not delay later ones.
    editor
      .enqueue(() => {})
      .then(() => downloadFile("export", { drawing: name, suffix }))
      .then(() => editor.showMessage(`The ${suffix.toUpperCase()} file is in your downloads.`))
      .catch(({ message }) => editor.showMessage(`Not downloaded: ${message}.`, true));
  };
}

function addClassFilter(editor) {
  getById("class-filter").onchange = ({ target }) => {
    editor.activeLabel = target.value === "" ? null : Number(target.value);
    editor.setSelection();
    editor.stage.onEnter();
    editor.refresh();
  };
}

function addToast(editor) {
  const toast = getById("toast");
  let timer;
  editor.addEventListener("message", ({ detail: { text, isError } }) => {
    Object.assign(toast, { textContent: text, hidden: false, className: isError ? "error" : "" });
    clearTimeout(timer);
    if (!isError) timer = setTimeout(() => (toast.hidden = true), TOAST_DURATION_MS);
  });
}

function renderProgress(editor, stages) {
  const { state, counts } = editor.labels;
  const { stage, activeLabel } = editor;
  for (const action of ["undo", "redo"]) {
    Object.assign(getById(action), {
      disabled: state[action] === null,
      title: `${formatName(action)}: ${state[action] ?? "nothing"}`,
    });
  }
  Object.assign(getById("finish"), { disabled: state.finished, textContent: state.finished ? "Finished ✓" : "Finish" });
  getById("next").hidden = !editor.initialData.next;
  getById("queue-size").textContent = formatNumber(stages.queue.getItems(null).length);
  for (const name in stages) {
    getById(`${name}-tab`).setAttribute("aria-selected", name === stage.name);
    getById(`${name}-panel`).hidden = name !== stage.name;
  }
  const createOption = (value, text) =>
    createElement("option", { value, selected: value === (activeLabel ?? "") ? "" : null }, text);
  const options = editor.classes.map(
    (entry, label) =>
      entry.countable && createOption(label, `${formatName(entry.name)} (${formatNumber(counts[label])})`),
  );
  const everyClass = stage.name === "queue" && createOption("", "Every class");
  if (!hasFocusedMenu("class-filter")) setChildren(getById("class-filter"), everyClass, options);
  getById("class-filter").hidden = stage.name !== "symbols" && stage.name !== "queue";
  const guessedCount = editor.views.filter((view) => view.counted && view.isGuessed).length;
  Object.assign(getById("guessed-count"), { hidden: !guessedCount, textContent: formatNumber(guessedCount) });
}

function renderClassPalette(editor) {
  const keys = assignClassKeys(editor.classes);
  const buttons = editor.classes.map((entry, label) =>
    createElement(
      "button.class",
      { "data-class": entry.name, onclick: () => editor.enqueue(() => setClass(editor, entry.name)) },
      createSwatch(toCssColour(getClassStyle(entry).colour)),
      createElement("span.name", {}, formatName(entry.name)),
      entry.countable &&
        createElement(
          editor.labels.counts[label] ? "b.count" : "span.count.muted",
          {},
          formatNumber(editor.labels.counts[label]),
        ),
      createKeyLabel(keys[label]),
    ),
  );
  const getButtons = (countable) => buttons.filter((_, label) => editor.classes[label].countable === countable);
  setChildren(getById("counted-classes"), getButtons(true));
  setChildren(getById("other-classes"), getButtons(false));
}

function renderQuantities({ analysis, views }) {
  const { error, quantities, isCurrent } = analysis;
  const rows = quantities.totals.map(([name, text]) =>
    createElement("p.total", {}, createElement("span.name", {}, name), createElement("b", {}, text)),
  );
  const note = error ? `Not updated: ${error}.` : !rows.length && (isCurrent ? "No walls were found." : "Measuring…");
  const totals = setChildren(getById("totals"), rows, note && createElement("p.muted.note", {}, note));
  totals.setAttribute("aria-busy", !isCurrent);
  const isMultiplied = views.some((view) => view.counted && view.multiplier > 1);
  getById("totals-heading").textContent = isMultiplied ? "Quantities, all floors" : "Quantities";
}

function renderDrawingInfo({ initialData: { diagnostics, skipped, scale }, labels, analysis }) {
  getById("drawing-info").textContent = `${formatCount(labels.label.length, "stroke")} · ${scale}`;
  const all = [...diagnostics, ...analysis.quantities.diagnostics];
  const entries = describeDiagnostics({ diagnostics: all, warnings: all.map(({ message }) => message), skipped });
  const summary = entries.length > 0 && createElement("summary", {}, summarizeDiagnostics(entries));
  setChildren(getById("warnings"), summary, createDiagnosticList(entries)).hidden = !entries.length;

  const { mismatches } = labels.state;
  const heading = `${formatCount(mismatches.length, "correction")} no longer ${mismatches.length > 1 ? "fit" : "fits"}`;
  const list = createElement("ul", {}, ...mismatches.map((line) => createElement("li", {}, line)));
  setChildren(getById("mismatches"), createElement("summary", {}, heading), list).hidden = !mismatches.length;
}

/** Return the selected strokes in the form of `Editor.target`. */
function describeSelection(editor, commands) {
  const { labels, selectionGroups, rows, stage, classes } = editor;
  const symbols = labels.findExactSymbols(rows);
  const names = [...new Set(rows.map((row) => labels.label[row]))].map((label) => classes[label]?.name ?? "unlabelled");
  const classList = names.slice(0, 3).map(formatName).join(", ") + (names.length > 3 ? "…" : "");
  const touchedCount = labels.findSymbols(rows).length;
  const isSingle = symbols?.length === 1;
  const heading =
    selectionGroups.length > 1
      ? `${formatNumber(selectionGroups.length)} identical`
      : symbols && (isSingle ? formatName(labels.getSymbolName(symbols[0])) : formatCount(symbols.length, "symbol"));
  const texts = [
    stage.activeFlag?.message,
    heading,
    ...((isSingle && editor.analysis.quantities.symbols[symbols[0]]) || []),
    `${formatCount(rows.length, "stroke")}: ${classList}`,
    !symbols && touchedCount && `includes strokes of ${formatCount(touchedCount, "symbol")}`,
    stage.activeFlag?.scope === "candidate" && "press a class key to count them",
  ].filter(Boolean);
  const applicable = Object.entries(commands).filter(([, entry]) => entry.usesSelection && isApplicable(editor, entry));
  return {
    heading: texts[0],
    detail: texts.slice(1).join(" · "),
    commands: Object.fromEntries(applicable),
    kinds: names.length === 1 ? classes[labels.label[rows[0]]]?.kinds : [],
  };
}

function renderSelectionBar(editor, commands) {
  const target = editor.rows.length ? describeSelection(editor, commands) : editor.target;
  if (!target) return setChildren(getById("selection"), createElement("p.muted", {}, editor.stage.hint));
  const buttons = Object.entries(target.commands).map(([name, { title }]) =>
    createElement(
      "button.action",
      { title: editor.rows.length ? commands[name].help : null, onclick: () => executeCommand(editor, commands[name]) },
      title,
      createKeyLabel(commands[name].keys[0]),
    ),
  );
  const kindSelector =
    target.kinds?.length > 0 &&
    createElement(
      "select",
      { "aria-label": "Kind", onchange: ({ target: { value } }) => editor.enqueue(() => setClass(editor, value)) },
      createElement("option", { hidden: "" }, "Kind"),
      target.kinds.map((kind) => createElement("option", { value: kind }, formatName(kind))),
    );
  const detail = target.detail && createElement("span.muted", {}, ` · ${target.detail}`);
  setChildren(
    getById("selection"),
    createElement("p", {}, createElement("b", {}, target.heading), detail),
    createElement("div.actions", {}, buttons, kindSelector),
  );
}
