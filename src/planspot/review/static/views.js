// The view stage.

import { createElement, formatName } from "planspot/dom.js";
import { showForm } from "review/form.js";
import { drawBox } from "review/overlays.js";
import { askScale } from "review/scale.js";
import { Stage } from "review/stage.js";

const FLOOR_KINDS = ["plan", "services_plan", "ceiling_plan", "demolition_plan", "framing_plan", "foundation_plan"];
const OTHER_KINDS = ["site_plan", "roof_plan", "elevation", "section", "detail", "legend", "schedule", "title_block"];
const ROW_HEIGHT_PIXELS = 62;

/** Return the level or title of a view, or else its kind and number. */
export const getViewName = (view, index) => view.level || view.title || `${formatName(view.kind)} ${index + 1}`;

/** Return whether and how often a view is counted, and if it is not, why. */
export const describeCounting = ({ counted, multiplier, reason }) =>
  counted ? `counted ${multiplier > 1 ? `× ${multiplier}` : "once"}` : `not counted${reason ? `: ${reason}` : ""}`;

/** The views with their kinds, levels, multipliers and scales. Items are view indices. */
export class ViewStage extends Stage {
  selectsStrokes = false;

  constructor(editor) {
    super(editor, "views", ROW_HEIGHT_PIXELS);
  }

  get hint() {
    return "Check that each floor is counted once and at the right scale. To check a scale, measure a known length.";
  }

  get target() {
    const { editor, current: index } = this;
    const view = editor.views[index];
    if (!view) return null;
    const [x0, y0, x1, y1] = view.bbox_mm;
    const line = [0.4, 0.6].map((fraction) => [x0 + fraction * (x1 - x0), y0 + fraction * (y1 - y0)]);
    const scale = { title: "Set the scale", execute: () => askScale(editor, { line, view: index }) };
    return {
      heading: getViewName(view, index),
      detail: `${formatName(view.kind)} · ${describeCounting(view)} · ${view.scale}`,
      commands: {
        properties: { title: "Kind, level and floors", execute: () => this.#askProperties(index) },
        [view.counted ? "remove" : "add"]: {
          title: view.counted ? "Do not count" : "Count",
          execute: () => this.#setCounted(index, !view.counted),
        },
        ...(editor.initialData.isRescalable && { split: scale }),
      },
      drawShapes: (context, transform) => drawBox(context, transform, editor.plan.toSceneCoordinates(view.bbox_mm)),
    };
  }

  onEnter() {
    if (this.editor.views.length === 1) this.current = 0;
  }

  getItems() {
    return this.editor.views.map((_, index) => index);
  }

  describeItem(index) {
    const view = this.editor.views[index];
    const name = getViewName(view, index);
    const onclick = (event) => {
      event.preventDefault();
      event.stopPropagation();
      this.editor.enqueue(() => this.#setCounted(index, !view.counted));
    };
    const checked = view.counted ? "" : null;
    return {
      icon: createElement("input", { type: "checkbox", checked, "aria-label": `Count ${name}`, onclick }),
      title: name,
      subtitle: [`${formatName(view.kind)} · ${describeCounting(view)}`, createElement("br"), view.scale],
      value: view.counted && view.isGuessed && createElement("span.badge", {}, "check scale"),
    };
  }

  onItemSelected(index) {
    const { plan, views } = this.editor;
    this.editor.setSelection();
    if (index !== null) plan.zoomToBox(plan.toSceneCoordinates(views[index].bbox_mm));
  }

  onClick([x, y]) {
    const boxes = this.editor.views.map((view) => this.editor.plan.toSceneCoordinates(view.bbox_mm));
    const computeArea = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);
    const around = boxes.filter(([x0, y0, x1, y1]) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
    this.setCurrentItem(
      around.length ? boxes.indexOf(around.sort((a, b) => computeArea(a) - computeArea(b))[0]) : null,
    );
  }

  computeStyles() {
    const isCounted = this.editor.views.map((view) => view.counted);
    return super.computeStyles((row) => isCounted[this.labels.view[row]] ?? true);
  }

  #setCounted(index, counted) {
    const summary = `${counted ? "Count" : "Do not count"} ${getViewName(this.editor.views[index], index)}`;
    return this.editor.saveEdit({ action: "view", summary, view: index, counted });
  }

  #askProperties(index) {
    const view = this.editor.views[index];
    const name = getViewName(view, index);
    const options = [...new Set([...FLOOR_KINDS, ...OTHER_KINDS, view.kind])].map((kind) => [kind, formatName(kind)]);
    const onChange = (kind, inputs) => (inputs.counted.checked = FLOOR_KINDS.includes(kind));
    showForm(this.editor, {
      title: name,
      note: "The quantities of a counted view are multiplied by the number of floors that it stands for.",
      fields: [
        { name: "level", label: "Level", value: view.level ?? "", hint: "Ground floor" },
        { name: "multiplier", label: "Floors", value: view.multiplier, type: "number", isRequired: true },
        { name: "kind", label: "Kind", value: view.kind, options, onChange },
        { name: "counted", label: "Counted", value: view.counted, type: "checkbox" },
      ],
      submit: (_, changes) =>
        Object.keys(changes).length &&
        this.editor.saveEdit({ action: "view", summary: `Edit the view ${name}`, view: index, ...changes }),
    });
  }
}
