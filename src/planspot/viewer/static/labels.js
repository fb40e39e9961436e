// Labels of constant screen size that never overlap. Coordinates are canvas pixels.

import { getCssVariable } from "planspot/theme.js";

const FONT_PIXELS = 11;
const LINE_PIXELS = 14;
const PADDING_PIXELS = 3;
const PLATE_OPACITY = 0.85;
const MIN_TRUNCATED_LENGTH = 2;

/** The labels of one image. A label that would overlap an earlier one is omitted. */
export class LabelLayout {
  /** The labels drawn so far, as { lines, box }. */
  labels = [];

  constructor(context, pixelRatio) {
    Object.assign(this, { context, pixelRatio });
    this.font = `600 ${FONT_PIXELS * pixelRatio}px ${getCssVariable("font")}`;
    this.background = getCssVariable("canvas-background");
  }

  /** Return whether the box [x0, y0, x1, y1] overlaps a label. */
  isOccupied([x0, y0, x1, y1]) {
    return this.labels.some(({ box }) => x0 < box[2] && x1 > box[0] && y0 < box[3] && y1 > box[1]);
  }

  /**
   * Draw `lines` on a plate, and return whether there was space.
   * @param {number[]} options.anchor The point of the plate that lies at (x, y), as fractions of its size.
   * @param {number} options.maxWidth Longer lines are truncated.
   */
  drawLabel(lines, x, y, { colour, background = this.background, anchor = [0.5, 0.5], maxWidth = Infinity }) {
    const { context, pixelRatio } = this;
    const padding = PADDING_PIXELS * pixelRatio;
    const lineHeight = LINE_PIXELS * pixelRatio;
    if (this.isOccupied([x, y, x, y])) return false;
    context.font = this.font;
    lines = lines.map((line) => this.#truncateText(line, maxWidth - 2 * padding));
    const width = Math.max(...lines.map((line) => context.measureText(line).width)) + 2 * padding;
    const height = lines.length * lineHeight;
    const left = x - anchor[0] * width;
    const top = y - anchor[1] * height;
    const box = [left, top, left + width, top + height];
    const isOutside = box[2] < 0 || box[3] < 0 || left > context.canvas.width || top > context.canvas.height;
    if (isOutside || this.isOccupied(box)) return false;
    this.labels.push({ lines, box });
    context.save();
    Object.assign(context, { fillStyle: background, globalAlpha: PLATE_OPACITY });
    context.beginPath();
    context.roundRect(left, top, width, height, padding);
    context.fill();
    Object.assign(context, { fillStyle: colour, globalAlpha: 1, textAlign: "center", textBaseline: "middle" });
    lines.forEach((line, index) => context.fillText(line, left + width / 2, top + (index + 0.55) * lineHeight));
    context.restore();
    return true;
  }

  /** Return the width of a label with the one line `text`. */
  measureLabel(text) {
    this.context.font = this.font;
    return this.context.measureText(text).width + 2 * PADDING_PIXELS * this.pixelRatio;
  }

  #truncateText(text, maxWidth) {
    const width = this.context.measureText(text).width;
    if (width <= maxWidth) return text;
    const characters = [...text];
    const length = Math.floor((characters.length * maxWidth) / width) - 1;
    return `${characters
      .slice(0, Math.max(length, MIN_TRUNCATED_LENGTH))
      .join("")
      .replace(/[\s·]+$/, "")}…`;
  }
}
