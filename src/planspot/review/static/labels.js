// The client's copy of the labels. It is updated only from server responses.

import { filterIndices } from "planspot/data.js";
import { formatName } from "planspot/dom.js";
import { GroupIndex } from "planspot/geometry.js";

const DEMOLISH_STATUS = 3; // `Status.DEMOLISH` in core/drawing.py.
const CANDIDATE_EVIDENCE = 7; // `Evidence.CANDIDATE` in core/spotting.py.

/** The label columns, with the strokes, mean score and count of the symbols derived from them. */
export class Labels {
  constructor({ scene, view, status, kinds, state }) {
    Object.assign(this, { lowScoreThreshold: scene.lowScoreThreshold, view, status, kinds });
    this.applyState(state);
  }

  applyState({ rows, columns, ...state }) {
    Object.assign(this, { state, classes: state.classes });
    if (!rows) Object.assign(this, columns);
    else for (const name in columns) rows.forEach((row, i) => (this[name][row] = columns[name][i]));

    let maxInstance = -1;
    for (let row = 0; row < this.instance.length; row++) maxInstance = Math.max(maxInstance, this.instance[row]);
    this.members = new GroupIndex(this.instance, maxInstance + 1);
    this.symbols = filterIndices(maxInstance + 1, (symbol) => this.members.getSize(symbol) > 0);
    this.scores = new Float64Array(maxInstance + 1);
    for (let row = 0; row < this.instance.length; row++) {
      if (this.instance[row] >= 0) this.scores[this.instance[row]] += this.score[row];
    }
    this.counts = this.classes.map(() => 0);
    for (const symbol of this.symbols) {
      this.scores[symbol] /= this.members.getSize(symbol);
      this.counts[this.getSymbolLabel(symbol)] += this.isCounted(symbol);
    }
    for (const { name, view } of state.placed) this.counts[this.findLabel(name)] += state.views[view]?.counted ?? true;
  }

  /** Return the label of a class, or of the class that a kind belongs to. */
  findLabel(name) {
    return this.classes.findIndex((entry) => entry.name === name || entry.kinds.includes(name));
  }

  getSymbolRows(symbol) {
    return Array.from(this.members.getRows(symbol));
  }

  getSymbolLabel(symbol) {
    return this.label[this.members.getFirstRow(symbol)];
  }

  /** Return the kind of `symbol`, or its class if it has no kind. */
  getSymbolName(symbol) {
    return this.kinds[this.#computeMode(this.kind, symbol)] ?? this.classes[this.getSymbolLabel(symbol)].name;
  }

  formatClassName(row) {
    return formatName(this.classes[this.label[row]]?.name ?? "unlabelled");
  }

  isCounted(symbol) {
    return this.#isInScope(symbol) && !this.isCandidate(symbol);
  }

  /** Return whether `symbol` is counted only after the user accepts it. */
  isCandidate(symbol) {
    return this.#computeMode(this.evidence, symbol) === CANDIDATE_EVIDENCE;
  }

  isQueued(symbol) {
    return (this.hasLowScore(symbol) || this.isCandidate(symbol)) && this.#isInScope(symbol);
  }

  /** Return whether `symbol` is in a counted view and is not demolished. */
  #isInScope(symbol) {
    if (this.#computeMode(this.status, symbol) === DEMOLISH_STATUS) return false;
    return this.state.views[this.#computeMode(this.view, symbol)]?.counted ?? true;
  }

  hasLowScore(symbol) {
    return this.scores[symbol] < this.lowScoreThreshold;
  }

  /** Return the symbols that contain at least one of `rows`. */
  findSymbols(rows) {
    return [...new Set(rows.map((row) => this.instance[row]))].filter((symbol) => symbol >= 0);
  }

  /** Return the symbols whose strokes are exactly `rows`, or null if there is no such set. */
  findExactSymbols(rows) {
    const symbols = this.findSymbols(rows);
    const size = symbols.reduce((sum, symbol) => sum + this.members.getSize(symbol), 0);
    return size === rows.length && rows.every((row) => this.instance[row] >= 0) ? symbols : null;
  }

  /** Return the mode of `column` over a symbol. A tie selects the largest value, as in core/arrays.py. */
  #computeMode(column, symbol) {
    const { order, starts } = this.members;
    let mode = column[order[starts[symbol]]];
    let offset = starts[symbol];
    while (offset < starts[symbol + 1] && column[order[offset]] === mode) offset++;
    if (offset === starts[symbol + 1]) return mode;
    const histogram = new Map();
    for (const row of this.members.getRows(symbol)) histogram.set(column[row], (histogram.get(column[row]) ?? 0) + 1);
    for (const [value, count] of histogram) if ((count - histogram.get(mode) || value - mode) > 0) mode = value;
    return mode;
  }
}
