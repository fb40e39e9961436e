// Drawing on top of the strokes. `transform` is that of `PlanCanvas.annotations`, and geometry is in scene coordinates.

import { getCssVariable } from "planspot/theme.js";

/** Return a path of `lines`, arrays of points in drawing coordinates. */
export function createPath(plan, lines) {
  const path = new Path2D();
  for (const points of lines) {
    points.forEach((point, i) => path[i ? "lineTo" : "moveTo"](...plan.toSceneCoordinates(point)));
  }
  return path;
}

/**
 * Draw `path` in the accent colour.
 * @param {number} style.fillOpacity From 0, which does not fill, to 1.
 * @param {number} style.widthMm The line's width, which is at least `widthPixels` on the screen.
 */
export function drawPath(context, { scale, left, top, pixelRatio }, path, style) {
  const { fillOpacity = 0, strokeOpacity = 1, widthPixels = 1.5, widthMm = 0 } = style;
  context.save();
  context.setTransform(scale, 0, 0, -scale, left, top);
  context.setLineDash([]);
  context.fillStyle = context.strokeStyle = getCssVariable("accent");
  context.lineWidth = Math.max(widthMm, (widthPixels * pixelRatio) / scale);
  context.globalAlpha = fillOpacity;
  if (fillOpacity) context.fill(path, "evenodd");
  context.globalAlpha = strokeOpacity;
  if (strokeOpacity) context.stroke(path);
  context.restore();
}

/** Highlight a box. */
export function drawBox(context, transform, [x0, y0, x1, y1]) {
  const path = new Path2D();
  path.rect(x0, y0, x1 - x0, y1 - y0);
  drawPath(context, transform, path, { fillOpacity: 0.08, widthPixels: 2 });
}

/** Draw the `lines` of a label on `point`, unless it would overlap another of `layout`. */
export function drawLabel(layout, { scale, left, top }, [x, y], lines, maxWidth = Infinity) {
  layout.drawLabel(lines, x * scale + left, top - y * scale, { colour: getCssVariable("accent"), maxWidth });
}
