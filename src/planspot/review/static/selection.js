// The commands that extend the selection, and the rule that an edit acts only on symbols that are shown as selected.

import { formatCount, formatNumber } from "planspot/dom.js";

// The copies with other labels that a repeated Identical command adds, by the selection that omitted them.
const omittedCopies = new WeakMap();

/** Return the symbols that intersect `rows`, restricted to the preferred label if any has it. */
export function findTouchedSymbols({ labels, preferredLabel }, rows) {
  const symbols = labels.findSymbols(rows);
  const preferredSymbols = symbols.filter((symbol) => labels.getSymbolLabel(symbol) === preferredLabel);
  return preferredSymbols.length ? preferredSymbols : symbols;
}

/**
 * Return the entirely selected symbols of each selection group. If symbols are selected only in part, select them
 * entirely instead and return null, so that the user sees them before `action` (such as "remove") applies.
 */
export function requireWholeSymbols(editor, action) {
  const { labels, selectionGroups } = editor;
  const selectedRows = new Set(editor.rows);
  const isWhole = (symbol) => labels.members.getRows(symbol).every((row) => selectedRows.has(row));
  const touched = selectionGroups.map((rows) => findTouchedSymbols(editor, rows));
  const whole = touched.map((symbols) => symbols.filter(isWhole));
  if (whole.flat().length || !touched.flat().length) return whole;
  selectSymbolSets(editor, unionOverlappingSets(touched));
  const subject = formatCount(new Set(touched.flat()).size, "symbol");
  editor.showMessage(`The selection was only part of ${subject}, now highlighted. Repeat the command to ${action}.`);
  return null;
}

/** Select each of `sets`, an array of symbols, as one group. */
export function selectSymbolSets({ stage, labels }, sets) {
  stage.replaceSelection(...sets.map((symbols) => symbols.flatMap((symbol) => labels.getSymbolRows(symbol))));
}

/** Merge the sets that have a symbol in common, so that no stroke is assigned to two instances. */
export function unionOverlappingSets(sets) {
  const setBySymbol = new Map();
  for (const symbols of sets) {
    const joined = [...new Set(symbols.flatMap((symbol) => setBySymbol.get(symbol) ?? [symbol]))];
    for (const symbol of joined) setBySymbol.set(symbol, joined);
  }
  return [...new Set(setBySymbol.values())];
}

/** Select the copies of the first group that are labelled like it, as one group each. A repeat adds the others. */
export async function selectIdentical(editor) {
  const isRepeat = omittedCopies.has(editor.selectionGroups);
  editor.showMessage("Looking for copies…");
  const { alike, different } = isRepeat
    ? { alike: [...editor.selectionGroups, ...omittedCopies.get(editor.selectionGroups)], different: [] }
    : await editor.requestApi("identical", { rows: editor.selectionGroups[0] });
  editor.setSelection(...alike);
  if (different.length) omittedCopies.set(editor.selectionGroups, different);
  if (alike.length > 1) editor.plan.zoomToRows(editor.rows);
  const others = different.length
    ? ` ${formatNumber(different.length)} with other labels: press I again to add them.`
    : "";
  if (alike.length > 1) editor.showMessage(`${formatNumber(alike.length)} identical selected.${others}`);
  else
    editor.showMessage(others ? `No copy has the same labels.${others}` : "There is no other copy of these strokes.");
}

/** Select every copy of the selection, whatever its labels, unless copies are already selected. */
export async function selectAllCopies(editor) {
  if (editor.selectionGroups.length > 1) return;
  await selectIdentical(editor);
  if (omittedCopies.has(editor.selectionGroups)) await selectIdentical(editor);
}

/** Extend the selection by the block or connected component of its last stroke. */
export async function selectConnected(editor) {
  const rows = await editor.requestApi("connected", { rows: editor.rows.slice(-1) });
  editor.setSelection([...new Set([...editor.rows, ...rows])]);
}
