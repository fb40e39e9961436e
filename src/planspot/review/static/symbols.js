// The symbol stage.

import { HIDDEN } from "planspot/canvas.js";
import { createElement, formatPercent, formatCount, createSwatch, formatName } from "planspot/dom.js";
import { toCssColour, getDimmedStyle, adaptToTheme, parseHexColour } from "planspot/theme.js";
import { selectPlacedSymbol } from "review/placed.js";
import { Stage } from "review/stage.js";

// From Okabe and Ito's colour-blind safe palette. Each symbol also has a frame, so colour is not the only cue.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#222222", "#56b4e9"].map(parseHexColour);
const GRID_CELL_MM = 2500;
const MAX_FRAME_COUNT = 400;

/** Stage two: the symbols of one class in distinct colours. Items are instance numbers, or ids if placed. */
export class SymbolStage extends Stage {
  #colourBySymbol = new Map();

  constructor(editor) {
    super(editor, "symbols");
    editor.addEventListener("selection", () => {
      const symbols = editor.stage === this && this.labels.findExactSymbols(editor.rows);
      if (symbols?.length !== 1) return;
      [this.current] = symbols;
      this.list.scrollToItem(this.current);
    });
  }

  get hint() {
    return "Press ↓ for the next symbol, or click one. For a missed one, box its strokes and press A, or use Place.";
  }

  onEnter() {
    const { classes } = this.editor;
    const defaultLabels = [
      classes.findIndex(({ name }) => name === "door"),
      classes.findIndex(({ countable }) => countable),
    ];
    this.editor.activeLabel ??= defaultLabels.find((label) => label >= 0);
  }

  refresh() {
    this.onEnter();
    super.refresh();
  }

  getItems() {
    const { labels } = this;
    const symbols = labels.symbols.filter((symbol) => this.selectsEntireSymbol(symbol));
    this.#assignColours(symbols);
    const placed = labels.state.placed.filter(({ name }) => labels.findLabel(name) === this.editor.activeLabel);
    return [...symbols.sort((a, b) => labels.scores[a] - labels.scores[b]), ...placed.map(({ id }) => id)];
  }

  describeItem(symbol) {
    const { labels } = this;
    const values = (this.editor.analysis.quantities.symbols[symbol] ?? []).map(
      (text, i) => text && ["", "W ", "H "][i] + text,
    );
    const placed = this.#findPlaced(symbol);
    if (placed) {
      const subtitle = [...values, "placed without strokes"].filter(Boolean).join(" · ");
      return { icon: createElement("span"), title: formatName(placed.name), subtitle };
    }
    const rows = labels.members.getRows(symbol);
    const [x0, y0, x1, y1] = this.editor.plan.strokes.computeBounds(rows);
    const size = `${Math.round(x1 - x0)} × ${Math.round(y1 - y0)} mm`;
    const score = createElement(
      labels.hasLowScore(symbol) ? "span.badge" : "span.muted",
      {},
      formatPercent(labels.scores[symbol]),
    );
    return {
      icon: createSwatch(toCssColour(adaptToTheme(COLOURS[this.#colourBySymbol.get(symbol)]))),
      title: formatName(labels.getSymbolName(symbol)) + (labels.isCounted(symbol) ? "" : " (not counted)"),
      subtitle: [...(values.length ? values : [size]), formatCount(rows.length, "stroke")].filter(Boolean).join(" · "),
      value: rows.every((row) => labels.pinned[row]) ? createElement("span.checked", { title: "Checked" }, "✓") : score,
    };
  }

  onItemSelected(symbol) {
    const placed = this.#findPlaced(symbol);
    if (placed) {
      const { plan } = this.editor;
      plan.zoomToDetail(plan.toSceneCoordinates(placed.bbox_mm));
      return selectPlacedSymbol(this.editor, placed);
    }
    const rows = symbol === null ? [] : this.labels.getSymbolRows(symbol);
    this.editor.setSelection(rows);
    this.editor.plan.zoomToRows(rows);
  }

  /** Advance to the next unpinned symbol, unless the selection was made on the canvas. */
  afterEdit(itemOrder, wasListSelection) {
    if (!wasListSelection) return;
    const remaining = new Set(this.list.items);
    const { labels } = this;
    const next = itemOrder.find(
      (symbol) =>
        remaining.has(symbol) && !this.#findPlaced(symbol) && !labels.pinned[labels.members.getFirstRow(symbol)],
    );
    this.setCurrentItem(next);
    if (next === undefined) this.editor.plan.zoomToBox();
  }

  setClass(name) {
    const label = this.editor.classes.findIndex((entry) => entry.name === name && entry.countable);
    if (label < 0) return super.setClass();
    this.editor.activeLabel = label;
    this.editor.refresh();
  }

  selectsEntireSymbol(symbol) {
    return this.labels.getSymbolLabel(symbol) === this.editor.activeLabel;
  }

  computeStyles() {
    const { plan, hidesDimmed } = this.editor;
    const { members } = this.labels;
    const symbols = this.list.items.filter((item) => typeof item === "number");
    const styles = COLOURS.map((colour) => ({ colour: adaptToTheme(colour), width: 1.8, zIndex: 1 }));
    const styleByRow = new Int16Array(plan.strokes.count).fill(hidesDimmed ? HIDDEN : styles.length);
    for (const symbol of symbols) {
      const style = this.#colourBySymbol.get(symbol);
      for (let i = members.starts[symbol]; i < members.starts[symbol + 1]; i++) styleByRow[members.order[i]] = style;
    }
    const frames = (symbols.length > MAX_FRAME_COUNT ? [] : symbols).map((symbol) => ({
      box: plan.strokes.computeBounds(members.getRows(symbol)),
      colour: toCssColour(styles[this.#colourBySymbol.get(symbol)].colour),
    }));
    return { styleByRow, styles: [...styles, getDimmedStyle("context")], frames };
  }

  #findPlaced(item) {
    return typeof item === "string" && this.labels.state.placed.find(({ id }) => id === item);
  }

  /** Assign each new symbol the colour whose nearest existing use is farthest away. */
  #assignColours(symbols) {
    const newSymbols = symbols.filter((symbol) => !this.#colourBySymbol.has(symbol));
    if (!newSymbols.length) return;
    const { bounds } = this.editor.plan.strokes;
    const cells = new Map();
    const getGridCoordinate = (symbol, axis) =>
      bounds[4 * this.labels.members.getFirstRow(symbol) + axis] / GRID_CELL_MM;
    const getCellKey = (symbol, dx = 0, dy = 0) =>
      (Math.floor(getGridCoordinate(symbol, 0)) + dx) * 65_537 + Math.floor(getGridCoordinate(symbol, 1)) + dy;
    const insertIntoGrid = (symbol) =>
      cells.get(getCellKey(symbol))?.push(symbol) ?? cells.set(getCellKey(symbol), [symbol]);
    symbols.filter((symbol) => this.#colourBySymbol.has(symbol)).forEach(insertIntoGrid);
    for (const symbol of newSymbols) {
      const minDistances = COLOURS.map((_, colour) => 10 + ((colour + symbol) % COLOURS.length));
      for (let cellIndex = 0; cellIndex < 9; cellIndex++) {
        const cell = cells.get(getCellKey(symbol, (cellIndex % 3) - 1, Math.floor(cellIndex / 3) - 1)) ?? [];
        for (const other of cell.slice(-30)) {
          const distance = Math.hypot(
            getGridCoordinate(symbol, 0) - getGridCoordinate(other, 0),
            getGridCoordinate(symbol, 1) - getGridCoordinate(other, 1),
          );
          const colour = this.#colourBySymbol.get(other);
          minDistances[colour] = Math.min(minDistances[colour], distance);
        }
      }
      this.#colourBySymbol.set(symbol, minDistances.indexOf(Math.max(...minDistances)));
      insertIntoGrid(symbol);
    }
  }
}
