// The queue stage.

import { createElement, formatPercent, formatCount, createSwatch, formatName } from "planspot/dom.js";
import { getClassStyle, toCssColour } from "planspot/theme.js";
import { acceptSelection } from "review/edits.js";
import { drawBox } from "review/overlays.js";
import { placeSymbol } from "review/placed.js";
import { Stage } from "review/stage.js";

/** Flags, candidates and low-score symbols, by ascending confidence. Items are instance numbers or the keys of flags. */
export class QueueStage extends Stage {
  /** Whether an edit, rather than the user, selected the current item. */
  hasAdvanced = false;
  #flagsByKey = new Map();

  constructor(editor) {
    super(editor, "queue");
  }

  get hint() {
    if (this.list.items.length) return "Press Enter for the next in the queue.";
    return this.editor.analysis.isCurrent ? "Nothing is left in this queue." : "Checking the drawing…";
  }

  get activeFlag() {
    return (this.isListSelection && this.#flagsByKey.get(this.current)) || null;
  }

  /** The current flag, if it has no strokes. A class key then places a symbol in a gap. */
  get target() {
    const { editor, activeFlag: flag } = this;
    if (!flag || flag.rows.length) return null;
    const isGap = flag.scope === "candidate";
    return {
      heading: flag.message,
      detail: isGap ? "Press D or N to place a door or a window." : "Split or join rooms in the Rooms tab.",
      commands: { accept: { title: "Accept", execute: () => acceptSelection(editor) } },
      setClass: isGap && ((name) => placeSymbol(editor, name, [flag.bbox_mm.slice(0, 2), flag.bbox_mm.slice(2)])),
      drawShapes: (context, transform) => drawBox(context, transform, editor.plan.toSceneCoordinates(flag.bbox_mm)),
    };
  }

  onEnter() {
    this.refresh();
    this.setCurrentItem(this.list.items[0]);
  }

  refresh() {
    this.#flagsByKey = new Map(this.editor.analysis.flags.map((flag) => [flag.key, flag]));
    super.refresh();
  }

  getItems(activeLabel = this.editor.activeLabel) {
    const { labels } = this;
    const matchesSymbol = (symbol) => activeLabel === null || labels.getSymbolLabel(symbol) === activeLabel;
    const entries = [
      ...this.editor.analysis.flags
        .filter((flag) => activeLabel === null || flag.labels.includes(activeLabel))
        .map((flag) => [flag.key, flag.confidence]),
      ...labels.symbols
        .filter((symbol) => matchesSymbol(symbol) && labels.isQueued(symbol))
        .map((symbol) => [symbol, labels.scores[symbol]]),
    ];
    return [...new Set(entries.sort((a, b) => a[1] - b[1]).map(([item]) => item))];
  }

  describeItem(item) {
    const { labels } = this;
    const { scene, classes } = this.editor;
    const flag = this.#flagsByKey.get(item);
    if (flag) return { icon: createElement("span.flag", {}, "⚑"), title: flag.message };
    const rows = labels.members.getRows(item);
    return {
      icon: createSwatch(toCssColour(getClassStyle(classes[labels.getSymbolLabel(item)]).colour)),
      title: `${formatName(labels.getSymbolName(item))}?${labels.isCandidate(item) ? " (not counted)" : ""}`,
      subtitle: `${formatCount(rows.length, "stroke")} on layer ${scene.layers[scene.layer[rows[0]]]}`,
      value: createElement("span.badge", {}, formatPercent(labels.scores[item])),
    };
  }

  onItemSelected(item) {
    const { plan } = this.editor;
    const flag = this.#flagsByKey.get(item);
    const rows = item === null ? [] : Array.from(flag?.rows ?? this.labels.members.getRows(item));
    this.hasAdvanced = false;
    this.editor.setSelection(rows);
    if (rows.length || !flag) plan.zoomToRows(rows);
    else plan.zoomToDetail(plan.toSceneCoordinates(flag.bbox_mm));
  }

  /** Advance to the next item of `itemOrder` if the edit resolved the current one. */
  afterEdit(itemOrder) {
    const remaining = new Set(this.list.items);
    if (this.current === null || remaining.has(this.current)) return;
    this.setCurrentItem(itemOrder.find((item) => remaining.has(item)) ?? this.list.items[0]);
    this.hasAdvanced = true;
    if (this.current === null) this.editor.plan.zoomToBox();
  }
}
