// The base class of the editor's stages.

import { HIDDEN } from "planspot/canvas.js";
import { getById, createElement } from "planspot/dom.js";
import { VirtualList } from "planspot/components.js";
import { getClassStyle, getDimmedStyle } from "planspot/theme.js";

const ROW_HEIGHT_PIXELS = 46;

/**
 * A list beside the canvas with one current item. Items are numbers or strings. Subclasses implement `hint`,
 * `getItems()`, `describeItem(item)` and `onItemSelected(item)`.
 */
export class Stage {
  current = null;
  /** False if clicks go to `onClick(point, event)`, with the point in scene coordinates. */
  selectsStrokes = true;
  #listSelection = null;

  constructor(editor, name, rowHeight = ROW_HEIGHT_PIXELS) {
    Object.assign(this, { editor, name, labels: editor.labels });
    this.list = new VirtualList(getById(`${name}-list`), rowHeight, (item) => this.#createRow(item));
  }

  refresh() {
    this.list.setItems(this.getItems());
    getById(`${this.name}-empty`).hidden = this.list.items.length > 0;
  }

  setCurrentItem(item) {
    this.current = item ?? null;
    this.onItemSelected(this.current);
    this.#listSelection = this.editor.selectionGroups;
    this.editor.dispatchEvent(new Event("selection"));
    this.list.scrollToItem(this.current);
  }

  /** Whether the editor's selection is the one that the current item produced. */
  get isListSelection() {
    return this.current !== null && this.#listSelection === this.editor.selectionGroups;
  }

  /** Set the editor's selection to an extension of the current one, which still belongs to the current item. */
  replaceSelection(...selectionGroups) {
    const { isListSelection } = this;
    this.editor.setSelection(...selectionGroups);
    if (isListSelection) this.#listSelection = this.editor.selectionGroups;
    this.editor.dispatchEvent(new Event("selection"));
  }

  isItemSelected(item) {
    return item === this.current;
  }

  moveCurrentItem(direction) {
    this.setCurrentItem(this.list.getAdjacentItem(this.current, direction));
  }

  /** Return the items, rotated to start at the current one. `afterEdit` receives this order. */
  getItemsFromCurrent() {
    const { items } = this.list;
    const offset = Math.max(items.indexOf(this.current), 0);
    return [...items.slice(offset), ...items.slice(0, offset)];
  }

  onEnter() {}

  setClass() {
    this.editor.showMessage(
      `Select some strokes first${this.selectsStrokes ? "" : ", in the Classes or Symbols tab"}.`,
    );
  }

  isSelectable() {
    return true;
  }

  selectsEntireSymbol() {
    return true;
  }

  /** Return class styles for the rows that satisfy `isProminent`; other rows are dimmed or hidden. */
  computeStyles(isProminent = () => true) {
    const { classes, hidesDimmed } = this.editor;
    const { label } = this.labels;
    const dimmedIndex = classes.length;
    const styleByRow = new Int16Array(label.length);
    for (let row = 0; row < label.length; row++) {
      if (isProminent(row)) styleByRow[row] = label[row] < 0 ? dimmedIndex : label[row];
      else styleByRow[row] = hidesDimmed ? HIDDEN : dimmedIndex;
    }
    return { styleByRow, styles: [...classes.map(getClassStyle), getDimmedStyle()] };
  }

  #createRow(item) {
    const { icon, title, subtitle, value } = this.describeItem(item);
    const onclick = () => this.setCurrentItem(item);
    return createElement(
      "div.row.entry",
      { role: "option", "aria-selected": this.isItemSelected(item), title, onclick },
      icon,
      createElement("span.name", {}, title),
      createElement("span.value", {}, value),
      subtitle && createElement("span.name.muted.subtitle", {}, subtitle),
    );
  }
}
