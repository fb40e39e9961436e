// Side panel components: view names and a virtual list.

import { createElement, formatName, setChildren } from "planspot/dom.js";
import { getCssVariable } from "planspot/theme.js";

/** Return the number of a view, which tells equal titles apart, and its level, title or kind. */
export function formatViewTitle(view, index) {
  const name = view.level || view.title || formatName(view.kind);
  return `${index + 1} · ${name}${view.counted && view.multiplier > 1 ? ` × ${view.multiplier}` : ""}`;
}

/** Return `formatViewTitle`, and whether and why the view is not counted. */
export const formatViewName = (view, index) =>
  formatViewTitle(view, index) + (view.counted ? "" : ` (not counted${view.reason ? `: ${view.reason}` : ""})`);

/** Return the frames of `views` for `PlanCanvas.frames`; none if there is only one, counted view. Nulls are skipped. */
export function getViewFrames(plan, views) {
  if (views.length === 1 && views[0]?.counted) return [];
  const createFrame = (view, index) => ({
    box: plan.toSceneCoordinates(view.bbox_mm),
    caption: formatViewName(view, index),
    colour: getCssVariable(view.counted ? "accent" : "muted"),
  });
  return views.flatMap((view, index) => (view ? [createFrame(view, index)] : []));
}

/** A scrolling list that creates elements only for the visible rows, using `buildRow(item)`. */
export class VirtualList {
  items = [];

  constructor(host, rowHeight, buildRow) {
    Object.assign(this, { host, rowHeight, buildRow, body: createElement("div.list-body") });
    setChildren(host, this.body);
    host.onscroll = () => this.refresh();
    new ResizeObserver(() => this.refresh()).observe(host);
  }

  setItems(items) {
    this.items = items;
    this.body.style.height = `${items.length * this.rowHeight}px`;
    this.refresh();
  }

  refresh() {
    const { host, rowHeight } = this;
    const startIndex = Math.floor(host.scrollTop / rowHeight);
    const rows = this.items
      .slice(startIndex, startIndex + Math.ceil(host.clientHeight / rowHeight) + 1)
      .map((item, i) => {
        const row = this.buildRow(item);
        Object.assign(row.style, { top: `${(startIndex + i) * rowHeight}px`, height: `${rowHeight}px` });
        return row;
      });
    setChildren(this.body, rows);
  }

  /** Scroll by the minimum distance that makes `item` visible. */
  scrollToItem(item) {
    const { host, rowHeight } = this;
    const top = this.items.indexOf(item) * rowHeight;
    if (top >= 0) host.scrollTop = Math.min(top, Math.max(host.scrollTop, top + rowHeight - host.clientHeight));
    this.refresh();
  }

  /** Return the item at offset `step` from `item`, wrapping around; the first or last if `item` is absent. */
  getAdjacentItem(item, step) {
    const index = this.items.indexOf(item);
    return this.items.at(index < 0 ? Math.min(step, 0) : (index + step) % this.items.length);
  }
}
