// The commands that edit strokes and symbols. Each takes the Editor. A part is { name, whole, rows }, as `PartRequest`.

import { formatNumber, formatCount } from "planspot/dom.js";
import { showForm } from "review/form.js";
import {
  findTouchedSymbols,
  requireWholeSymbols,
  selectAllCopies,
  selectSymbolSets,
  unionOverlappingSets,
} from "review/selection.js";

const MAX_TARGET_GAP_MM = 400;
const MAX_MERGE_GAP_MM = 1500;

const replaceUnderscores = (name) => name.replaceAll("_", " ");

/** Save an edit that also accepts the current flag, and let the stage advance. */
export async function saveAndAdvance(editor, request) {
  const { stage } = editor;
  const itemOrder = stage.getItemsFromCurrent();
  const { isListSelection, activeFlag } = stage;
  const { unselectedRows } = await editor.saveEdit({ ...request, accepted: activeFlag ? [activeFlag.key] : [] });
  if (!unselectedRows) return stage.afterEdit?.(itemOrder, isListSelection);
  stage.replaceSelection([...editor.rows, ...unselectedRows]);
  editor.showMessage("These strokes would join the symbol that is now highlighted too. Repeat the command to join it.");
}

const saveParts = (editor, summary, parts, values) =>
  saveAndAdvance(editor, { action: "strokes", summary, parts, values });

const createSymbolPart = (labels, symbol, name = labels.getSymbolName(symbol)) => ({
  name,
  whole: true,
  rows: labels.getSymbolRows(symbol),
});

/** Assign the class or kind `name` to the selection, or delegate to the target or stage if no stroke is selected. */
export function setClass(editor, name) {
  const { labels, selectionGroups, rows, stage, target } = editor;
  if (target?.setClass) return target.setClass(name);
  if (!rows.length) return stage.setClass(name);
  if (stage.activeFlag?.scope === "layer" && stage.hasAdvanced)
    return editor.showMessage("This flag is about a layer. To set all of the selected strokes, click the flag first.");
  const label = labels.findLabel(name);
  const { countable, name: className } = editor.classes[label];
  const symbols = labels.findExactSymbols(rows);
  const isGrouped = countable && (selectionGroups.length > 1 || stage.activeFlag?.scope === "candidate");
  const instances = isGrouped ? selectionGroups : symbols?.map((symbol) => labels.getSymbolRows(symbol));
  if (!instances) {
    const summary = `Set ${formatCount(rows.length, "stroke")} to ${replaceUnderscores(name)}`;
    return saveParts(editor, summary, [{ name, whole: false, rows }]);
  }
  const parts = instances.map((instanceRows) => {
    const symbol = labels.instance[instanceRows[0]];
    const keepsKind = name === className && symbol >= 0 && labels.getSymbolLabel(symbol) === label;
    return { name: keepsKind ? labels.getSymbolName(symbol) : name, whole: true, rows: instanceRows };
  });
  return saveParts(editor, `Set ${formatCount(parts.length, "symbol")} to ${replaceUnderscores(name)}`, parts);
}

/** Create one symbol per selection group. */
export function addSymbols(editor) {
  const { labels, selectionGroups } = editor;
  const label = editor.preferredLabel ?? labels.getSymbolLabel(labels.findSymbols(editor.rows)[0]);
  if (!editor.classes[label]?.countable) return editor.showMessage("Press the key of the symbol's class.");
  const { name } = editor.classes[label];
  const parts = selectionGroups.map((rows) => {
    const peers = labels.findSymbols(rows).filter((symbol) => labels.getSymbolLabel(symbol) === label);
    return { name: peers.length ? selectMergedName(editor, peers) : name, whole: true, rows };
  });
  return saveParts(editor, `Add ${formatNumber(parts.length)} ${replaceUnderscores(name)}`, parts);
}

const computeSymbolBox = ({ labels, plan }, symbol) => plan.strokes.computeBounds(labels.members.getRows(symbol));

/** Return the distance between two boxes along the axis where it is larger; negative if they overlap. */
const computeGap = (a, b) => Math.max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]);

/** Return [target] for the nearest symbol of the class of `symbol`, preferably of its kind, or [] if none is near. */
function findMergeTarget(editor, symbol) {
  const { labels } = editor;
  const box = computeSymbolBox(editor, symbol);
  const isOtherKind = (other) => labels.getSymbolName(other) !== labels.getSymbolName(symbol);
  return labels.symbols
    .filter((other) => other !== symbol && labels.getSymbolLabel(other) === labels.getSymbolLabel(symbol))
    .map((other) => [other, computeGap(box, computeSymbolBox(editor, other))])
    .filter(([, gap]) => gap < MAX_TARGET_GAP_MM)
    .sort((a, b) => isOtherKind(a[0]) - isOtherKind(b[0]) || a[1] - b[1])
    .slice(0, 1)
    .map(([other]) => other);
}

/** Return the kind of the largest of `symbols`, or else of another one of its class, or else its class. */
function selectMergedName(editor, symbols) {
  const { labels } = editor;
  const computeSize = ([x0, y0, x1, y1]) => x1 - x0 + y1 - y0;
  const sizes = new Map(symbols.map((symbol) => [symbol, computeSize(computeSymbolBox(editor, symbol))]));
  const sorted = symbols.toSorted((a, b) => sizes.get(b) - sizes.get(a));
  const { name, kinds } = editor.classes[labels.getSymbolLabel(sorted[0])];
  return sorted.map((symbol) => labels.getSymbolName(symbol)).find((kind) => kinds.includes(kind)) ?? name;
}

/** Return whether each of `symbols` can be reached from the first through gaps of at most MAX_MERGE_GAP_MM. */
function areAdjacent(editor, symbols) {
  let [first, ...remaining] = symbols.map((symbol) => computeSymbolBox(editor, symbol));
  for (const reached = [first]; reached.length;) {
    const box = reached.pop();
    reached.push(...remaining.filter((other) => computeGap(box, other) <= MAX_MERGE_GAP_MM));
    remaining = remaining.filter((other) => computeGap(box, other) > MAX_MERGE_GAP_MM);
  }
  return !remaining.length;
}

/** Merge the symbols of each selection group. For single symbols, only select their neighbours too. */
export function mergeSymbols(editor) {
  const { labels } = editor;
  const groups = requireWholeSymbols(editor, "merge");
  if (!groups) return;
  const sets = unionOverlappingSets(groups.filter((symbols) => symbols.length > 1));
  if (!sets.length) {
    const pairs = groups.flat().map((symbol) => [symbol, ...findMergeTarget(editor, symbol)]);
    const targets = unionOverlappingSets(pairs.filter((symbols) => symbols.length > 1));
    if (!targets.length) return editor.showMessage("To merge, select two or more symbols: Shift-click, or drag a box.");
    selectSymbolSets(editor, targets);
    return editor.showMessage("Press M again to merge with the highlighted neighbour, or Esc to cancel.");
  }
  if (!sets.every((symbols) => areAdjacent(editor, symbols)))
    return editor.showMessage("These symbols are too far apart to merge. If they really are one symbol, press A.");
  const parts = sets.map((symbols) => ({
    name: selectMergedName(editor, symbols),
    whole: true,
    rows: symbols.flatMap((symbol) => labels.getSymbolRows(symbol)),
  }));
  const summary = `Merge ${formatCount(sets.flat().length, "symbol")} into ${formatNumber(parts.length)}`;
  return saveParts(editor, summary, parts);
}

/** Split each partially selected symbol into its selected and unselected strokes. */
export function splitSymbols(editor) {
  const { labels } = editor;
  const groupByRow = new Map(editor.selectionGroups.flatMap((rows, group) => rows.map((row) => [row, group])));
  const splits = findTouchedSymbols(editor, editor.rows)
    .map((symbol) => [symbol, [...Map.groupBy(labels.getSymbolRows(symbol), (row) => groupByRow.get(row)).values()]])
    .filter(([, fragments]) => fragments.length > 1);
  if (!splits.length)
    return editor.showMessage("To split, drag a box or a lasso around the strokes that should leave the symbol.");
  const parts = splits.flatMap(([symbol, fragments]) =>
    fragments.map((rows) => ({ name: editor.classes[labels.getSymbolLabel(symbol)].name, whole: true, rows })),
  );
  return saveParts(editor, `Split ${formatCount(splits.length, "symbol")} into ${formatNumber(parts.length)}`, parts);
}

/** Assign the class "other" to the selected symbols. */
export function removeSymbols(editor) {
  const symbols = requireWholeSymbols(editor, "remove")?.flat();
  if (!symbols) return;
  if (!symbols.length) return editor.showMessage("There is no symbol in the selection.");
  const parts = [...new Set(symbols)].map((symbol) => createSymbolPart(editor.labels, symbol, "other"));
  return saveParts(editor, `Remove ${formatCount(parts.length, "symbol")}`, parts);
}

/** Accept the current flag or the selected symbols. If there is nothing to accept, go to the next list item. */
export function acceptSelection(editor) {
  const { labels, stage } = editor;
  if (labels.state.finished) return stage.moveCurrentItem(1);
  if (stage.activeFlag) return saveParts(editor, "Accept a flag", []);
  const symbols = requireWholeSymbols(editor, "accept")?.flat();
  if (!symbols) return;
  if (!symbols.length) return stage.moveCurrentItem(1);
  const parts = [...new Set(symbols)].map((symbol) => createSymbolPart(labels, symbol));
  return saveParts(editor, `Accept ${formatCount(parts.length, "symbol")}`, parts);
}

/** Ask for the tag and size of the symbols with `keys` in the quantities, and pass the changed values to `save`. */
export async function askSymbolValues(editor, keys, save) {
  if (!editor.analysis.isCurrent) editor.showMessage("Measuring the symbols…");
  await editor.analysis.update();
  const rows = keys.map((key) => editor.analysis.quantities.symbols[key] ?? ["", "", ""]);
  const fields = ["Tag", "Width", "Height"].map((label, column) => {
    const isShared = rows.every((row) => row[column] === rows[0][column]);
    return {
      name: label.toLowerCase(),
      label,
      value: isShared ? rows[0][column] : "",
      hint: isShared ? "" : "various",
    };
  });
  const unit = editor.initialData.displayUnits === "imperial" ? `inches, or like 3'-0"` : "millimetres, or like 0.9 m";
  showForm(editor, {
    title: `Tag and size of ${formatCount(keys.length, "symbol")}`,
    note: `Sizes are in ${unit}. Clear one to measure it again.`,
    fields,
    submit: (_, changes) => Object.keys(changes).length && save(changes),
  });
}

/** Ask for the tag and size of the selected symbols, and save them. */
export function editSymbolValues(editor) {
  const groups = requireWholeSymbols(editor, "edit");
  if (!groups) return;
  const symbols = [...new Set(groups.flat())];
  if (!symbols.length) return editor.showMessage("There is no symbol in the selection.");
  const parts = symbols.map((symbol) => createSymbolPart(editor.labels, symbol));
  const summary = `Set the tag and size of ${formatCount(parts.length, "symbol")}`;
  return askSymbolValues(editor, symbols, (values) => saveParts(editor, summary, parts, values));
}

/** Select every copy of the selection, ask for a name, and count the copies under it. */
export async function countCopies(editor) {
  await selectAllCopies(editor);
  const { labels, selectionGroups: copies } = editor;
  const symbolCount = labels.findSymbols(editor.rows).length;
  const note = symbolCount ? ` They replace ${formatCount(symbolCount, "symbol")} of other counts.` : "";
  showForm(editor, {
    title: `Count ${formatNumber(copies.length)} ${copies.length === 1 ? "copy" : "copies"}`,
    note: `The highlighted copies become a line of the schedule.${note}`,
    fields: [{ name: "name", label: "Name", hint: "socket", isRequired: true }],
    submit: ({ name }) =>
      saveAndAdvance(editor, {
        action: "count",
        summary: `Count ${formatNumber(copies.length)} ${name}`,
        name,
        copies,
      }),
  });
}

/** Undo the last edit, if any. */
export const undoEdit = (editor) => editor.labels.state.undo !== null && editor.saveEdit({ action: "undo" });

/** Redo the last undone edit, if any. */
export const redoEdit = (editor) => editor.labels.state.redo !== null && editor.saveEdit({ action: "redo" });

/** Store a snapshot of all labels, unless the drawing is already finished. */
export const finishDrawing = (editor) => !editor.labels.state.finished && editor.saveEdit({ action: "finish" });
