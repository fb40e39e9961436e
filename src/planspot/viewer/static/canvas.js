// The plan canvas. Rendering is incremental, with a time budget per frame. Until an image is complete, the previous one
// is displayed with a CSS transform, so the frame rate is independent of the stroke count.

import { Camera } from "planspot/camera.js";
import { createElement } from "planspot/dom.js";
import { GroupIndex, Strokes } from "planspot/geometry.js";
import { LabelLayout } from "planspot/labels.js";
import { Raster } from "planspot/raster.js";
import { parseHexColour, getCssVariable } from "planspot/theme.js";

const MOVE_FRAME_BUDGET_MS = 10;
const RESTYLE_FRAME_BUDGET_MS = 60;
const HIT_RADIUS_PIXELS = 6;
const CONTEXT_MARGIN_MM = 2200;
const HIGHLIGHT_WIDTH_PIXELS = 7;
const MAX_PIXEL_RATIO = 2;

/** The style index of strokes that are not drawn. */
export const HIDDEN = -1;

/** Renders `scene` into `host`. Dispatches "move" after a camera change and "paint" after each complete image. */
export class PlanCanvas extends EventTarget {
  frames = [];
  /** Objects with the optional methods drawShapes(context, transform) and drawLabels(layout, transform). */
  annotations = [];
  /** The labels in the displayed image, as { lines, box }. */
  labels = [];
  showsTexts = true;
  /** "metric" or "imperial", for the scale bar. */
  displayUnits = "metric";
  #batches = [];
  #highlightedRows = [];
  #raster = null;
  #renderTask = null;
  #displayedTransform = null;
  #isRestyled = true;
  #hasMoved = false;
  #isScheduled = false;

  constructor(host, scene) {
    super();
    this.host = host;
    this.scene = scene;
    this.strokes = new Strokes(scene);
    this.camera = new Camera(() => {
      this.#hasMoved = true;
      this.#scheduleFrame();
    });
    this.canvas = createElement("canvas", { role: "img", "aria-label": "The plan" });
    this.context = this.canvas.getContext("2d", { alpha: false });
    host.prepend(this.canvas);
    this.#onResize();
    new ResizeObserver(() => this.#onResize()).observe(host);
  }

  /** Whether the displayed image is up to date. */
  get isIdle() {
    return !this.#isScheduled;
  }

  /** Draw each stroke with styles[styleByRow[row]], a { colour, width, zIndex }, unless its index is HIDDEN. */
  setStyles(styleByRow, styles) {
    const groups = new GroupIndex(styleByRow, styles.length);
    this.styleByRow = styleByRow;
    this.#batches = styles
      .map((style, index) => ({ ...style, rows: groups.getRows(index) }))
      .sort((a, b) => a.zIndex - b.zIndex);
    this.repaint();
  }

  highlightRows(rows) {
    this.#highlightedRows = rows;
    this.repaint();
  }

  repaint() {
    this.#isRestyled = true;
    this.#renderTask = null;
    this.#scheduleFrame();
  }

  zoomToBox(box = this.scene.extent) {
    this.camera.animateTo(this.camera.computeFitPose(box));
  }

  /** Centre the camera on the strokes `rows`, with a margin of CONTEXT_MARGIN_MM. */
  zoomToRows(rows) {
    if (rows.length) this.zoomToDetail(this.strokes.computeBounds(rows));
  }

  /** Centre the camera on `box`, with a margin of CONTEXT_MARGIN_MM. */
  zoomToDetail(box) {
    this.camera.animateTo(this.camera.computeFitPose(box, CONTEXT_MARGIN_MM));
  }

  /** Convert a box or point from drawing millimetres to coordinates relative to the scene's origin. */
  toSceneCoordinates(box) {
    return box.map((value, side) => value - this.scene.origin[side % 2]);
  }

  /** Return the visible strokes at a screen position, nearest first. */
  findStrokesAt(px, py) {
    const isVisible = (row) => this.styleByRow[row] !== HIDDEN;
    return this.strokes.findNearPoint(
      ...this.camera.toPlanCoordinates(px, py),
      HIT_RADIUS_PIXELS / this.camera.scale,
      isVisible,
    );
  }

  #onResize() {
    const { camera } = this;
    const { clientWidth: width, clientHeight: height } = this.host;
    if (!width || !height || (width === camera.width && height === camera.height)) return;
    const wasFitted = !this.#raster || camera.scale === camera.computeFitPose(this.scene.extent).scale;
    Object.assign(camera, { width, height });
    this.pixelRatio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    this.#raster = new Raster(Math.ceil(width * this.pixelRatio), Math.ceil(height * this.pixelRatio));
    const fitPose = camera.computeFitPose(this.scene.extent);
    camera.minScale = fitPose.scale / 20;
    camera.setPose(wasFitted ? fitPose : {});
    this.repaint();
  }

  #scheduleFrame() {
    if (!this.#isScheduled) requestAnimationFrame(() => this.#onAnimationFrame());
    this.#isScheduled = true;
  }

  #onAnimationFrame() {
    this.camera.stepAnimation();
    this.#isScheduled = false;
    if (!this.#raster) return;
    if (this.#isStale()) this.#renderTask ??= this.#renderImage();
    const deadline = performance.now() + (this.#isRestyled ? RESTYLE_FRAME_BUDGET_MS : MOVE_FRAME_BUDGET_MS);
    while (this.#renderTask && performance.now() < deadline) if (this.#renderTask.next().done) this.#renderTask = null;
    if (this.#displayedTransform) {
      const scaleFactor = this.camera.scale / this.#displayedTransform.scale;
      const x = this.camera.left - this.#displayedTransform.left * scaleFactor;
      const y = this.camera.top - this.#displayedTransform.top * scaleFactor;
      this.canvas.style.transform = `translate(${x}px, ${y}px) scale(${scaleFactor})`;
    }
    if (this.#hasMoved) this.dispatchEvent(new Event("move"));
    this.#hasMoved = false;
    if (this.#renderTask || this.#isStale() || this.camera.isAnimating) this.#scheduleFrame();
  }

  #getTransform() {
    const { camera, pixelRatio } = this;
    return {
      scale: camera.scale * pixelRatio,
      left: camera.left * pixelRatio,
      top: camera.top * pixelRatio,
      pixelRatio,
    };
  }

  #isStale() {
    return (
      this.#isRestyled ||
      Object.entries(this.#getTransform()).some(([key, value]) => value !== this.#displayedTransform[key])
    );
  }

  *#renderImage() {
    const { canvas, context } = this;
    const transform = this.#getTransform();
    const raster = this.#raster;
    // Line widths decrease with the scale, so that dense plans remain legible.
    const widthFactor = this.pixelRatio * Math.min(1.4, 0.7 + 10 * this.camera.scale);
    const highlight = {
      rows: this.#highlightedRows,
      colour: parseHexColour(getCssVariable("highlight")),
      width: HIGHLIGHT_WIDTH_PIXELS,
    };
    const batches = [highlight, ...this.#batches].map((batch) => ({ ...batch, width: batch.width * widthFactor }));
    yield* raster.drawBatches(this.strokes, batches, parseHexColour(getCssVariable("canvas-background")), transform);
    if (canvas.width !== raster.width || canvas.height !== raster.height) {
      Object.assign(canvas, { width: raster.width, height: raster.height });
    }
    context.putImageData(raster.image, 0, 0);
    const layout = new LabelLayout(context, this.pixelRatio);
    for (const annotation of this.annotations) annotation.drawShapes?.(context, transform);
    drawFrames(context, this.frames, transform, layout);
    for (const annotation of this.annotations) annotation.drawLabels?.(layout, transform);
    if (this.showsTexts) drawTexts(context, this.scene.texts, transform, layout);
    this.labels = layout.labels;
    this.#displayedTransform = transform;
    this.#isRestyled = false;
    this.dispatchEvent(new Event("paint"));
  }
}
// Overlays, drawn with the 2D context on top of the raster image.

const MIN_TEXT_HEIGHT_PIXELS = 4;
const MAX_TEXT_COUNT = 600;
const FONT_PIXELS = 20;
const HEIGHT_PER_EM = 0.8;
const LINE_SPACING = 5 / 3;

/** Draw the texts of the drawing that are legible, except where a label of `layout` covers them. */
function drawTexts(context, { content, position, height, angle }, { scale, left, top }, layout) {
  const { width: right, height: bottom } = context.canvas;
  context.fillStyle = getCssVariable("drawing-text");
  context.font = `${FONT_PIXELS}px ${getCssVariable("font")}`;
  for (let row = 0, drawnCount = 0; row < content.length && drawnCount < MAX_TEXT_COUNT; row++) {
    const size = height[row] * scale;
    if (size < MIN_TEXT_HEIGHT_PIXELS || size > bottom) continue;
    const x = position[2 * row] * scale + left;
    const y = top - position[2 * row + 1] * scale;
    const extent = size * content[row].length;
    if (x < -extent || y < -extent || x > right + extent || y > bottom + extent) continue;
    const scaleFactor = size / HEIGHT_PER_EM / FONT_PIXELS;
    const cos = scaleFactor * Math.cos(angle[row]);
    const sin = scaleFactor * Math.sin(angle[row]);
    context.setTransform(cos, -sin, sin, cos, x, y);
    content[row].split("\n").forEach((line, index) => {
      const baseline = (index * LINE_SPACING * size) / scaleFactor;
      if (layout.labels.length) {
        const width = context.measureText(line).width;
        const capline = baseline - size / scaleFactor;
        const xs = [x + sin * baseline, x + cos * width + sin * capline];
        const ys = [y + cos * baseline, y - sin * width + cos * capline];
        if (layout.isOccupied([Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)])) return;
      }
      context.fillText(line, 0, baseline);
    });
    drawnCount++;
  }
  context.resetTransform();
}

/** Draw a dashed rectangle for each { box, caption, colour } of `frames`. A caption is cut to the frame's width. */
function drawFrames(context, frames, { scale, left, top, pixelRatio }, layout) {
  const gap = 5 * pixelRatio;
  const boxes = frames.map(({ box: [x0, y0, x1, y1] }) => [
    x0 * scale + left - gap,
    top - y1 * scale - gap,
    (x1 - x0) * scale + 2 * gap,
    (y1 - y0) * scale + 2 * gap,
  ]);
  context.save();
  context.lineWidth = pixelRatio;
  context.setLineDash([4 * pixelRatio, 3 * pixelRatio]);
  frames.forEach(({ colour }, index) => {
    context.strokeStyle = colour;
    context.strokeRect(...boxes[index]);
  });
  context.restore();
  frames.forEach(({ caption, colour }, index) => {
    const [x, y, width, height] = boxes[index];
    if (!caption) return;
    const options = { colour, maxWidth: width - 2 * gap };
    // Where frames overlap, a caption moves from above its frame to below it.
    if (layout.drawLabel([caption], x + gap, y - pixelRatio, { ...options, anchor: [0, 1] })) return;
    if (y > 0) layout.drawLabel([caption], x + gap, y + height + pixelRatio, { ...options, anchor: [0, 0] });
  });
}
