// The layer stage.

import { filterIndices } from "planspot/data.js";
import { getById, createElement, formatNumber, formatCount, createSwatch, formatName } from "planspot/dom.js";
import { GroupIndex } from "planspot/geometry.js";
import { getClassStyle, toCssColour, getDimmedStyle } from "planspot/theme.js";
import { Stage } from "review/stage.js";

const MAX_LISTED_CLASSES = 3;

/** Stage one, which assigns classes per layer. Items are layer indices. */
export class LayerStage extends Stage {
  constructor(editor) {
    super(editor, "classes");
    this.members = new GroupIndex(editor.scene.layer, editor.scene.layers.length);
    this.layers = filterIndices(this.members.count, (layer) => this.members.getSize(layer) > 0);
    this.layers.sort((a, b) => this.members.getSize(b) - this.members.getSize(a));
    getById("propagate").parentElement.hidden = !editor.initialData.canPropagateRules;
  }

  get hint() {
    if (this.current === null) return "Pick a layer to see it alone, or click, box or lasso strokes.";
    if (!this.isListSelection) return "Select more strokes, or pick the layer again to set all of it.";
    return `Layer ${this.editor.scene.layers[this.current]}: press a class key to set all of it, or select the exceptions.`;
  }

  refresh() {
    const { layer } = this.editor.scene;
    const { label } = this.labels;
    const binCount = this.editor.classes.length + 1;
    this.histogram = new Int32Array(this.members.count * binCount);
    for (let row = 0; row < label.length; row++) this.histogram[layer[row] * binCount + label[row] + 1]++;
    super.refresh();
  }

  getItems() {
    return this.layers;
  }

  describeItem(layer) {
    const { classes, scene } = this.editor;
    const size = this.members.getSize(layer);
    const binCount = classes.length + 1;
    const classCounts = Array.from(this.histogram.subarray(layer * binCount, (layer + 1) * binCount), (count, i) => [
      classes[i - 1],
      count,
    ])
      .filter(([, count]) => count > 0)
      .sort((a, b) => b[1] - a[1]);
    const formatFraction = (count) =>
      count === size ? "" : ` ${Math.min(99, Math.max(1, Math.round((100 * count) / size)))}%`;
    const [[dominantClass]] = classCounts;
    return {
      icon: createSwatch(toCssColour((dominantClass ? getClassStyle(dominantClass) : getDimmedStyle()).colour)),
      title: scene.layers[layer],
      subtitle: classCounts
        .slice(0, MAX_LISTED_CLASSES)
        .map(([entry, count]) => formatName(entry?.name ?? "unlabelled") + formatFraction(count))
        .join(" · "),
      value: createElement("span.muted", {}, formatNumber(size)),
    };
  }

  onItemSelected(layer) {
    const { editor } = this;
    const { plan, scene } = editor;
    editor.setSelection();
    editor.updateStyles();
    if (layer === null) return;
    const box = plan.strokes.computeBounds(this.members.getRows(layer));
    const clampedBox = box.map((side, i) => Math.min(Math.max(side, scene.extent[i % 2]), scene.extent[2 + (i % 2)]));
    plan.camera.animateTo(plan.camera.computeFitPose(clampedBox, 1000));
  }

  async setClass(name) {
    if (this.current === null) return this.editor.showMessage("Pick a layer or select some strokes first.");
    // After an edit of selected strokes, a repeated key press must not apply to their whole layer.
    if (!this.isListSelection) return this.editor.showMessage("To set the whole layer, pick it in the list again.");
    const layer = this.editor.scene.layers[this.current];
    const propagate = getById("propagate").checked && this.editor.initialData.canPropagateRules;
    const summary = `Set layer ${layer} to ${name.replaceAll("_", " ")}${propagate ? " in every drawing" : ""}`;
    if (propagate) this.editor.showMessage("Looking for the layer in the other drawings…");
    await this.editor.saveEdit({ action: "layer", summary, layer, name, propagate });
    const pinnedCount = this.members.getRows(this.current).filter((row) => this.labels.pinned[row]).length;
    if (pinnedCount && !propagate)
      this.editor.showMessage(`${summary}, except for ${formatCount(pinnedCount, "stroke")} that you set individually`);
  }

  isSelectable(row) {
    return this.current === null || this.editor.scene.layer[row] === this.current;
  }

  selectsEntireSymbol() {
    return false;
  }

  computeStyles() {
    const baseStyles = super.computeStyles((row) => this.isSelectable(row));
    if (this.current === null) return baseStyles;
    // Use bold styles, so that a layer of pale notation is distinguishable from the dimmed strokes.
    const boldStyles = this.editor.classes.map((entry) => ({
      ...getClassStyle({ ...entry, countable: true }),
      width: 1.7,
    }));
    return { ...baseStyles, styles: [...boldStyles, baseStyles.styles.at(-1)] };
  }
}
