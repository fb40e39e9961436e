// The measuring tool, and the forms that set a scale.

import { formatNumber } from "planspot/dom.js";
import { showForm } from "review/form.js";
import { createPath, drawLabel, drawPath } from "review/overlays.js";

const MM_PER_INCH = 25.4;

function formatLength(editor, lengthMm) {
  if (editor.initialData.displayUnits !== "imperial") return `${formatNumber(Math.round(lengthMm))} mm`;
  const quarters = Math.round((4 * lengthMm) / MM_PER_INCH);
  const fraction = ["", " 1/4", " 1/2", " 3/4"][quarters % 4];
  return `${Math.floor(quarters / 48)}'-${Math.floor((quarters % 48) / 4)}${fraction}"`;
}

/** Show the length of `line`, two points in drawing coordinates, and offer to set the scale from it. */
export function showMeasurement(editor, line) {
  const [[x0, y0], [x1, y1]] = line;
  const length = formatLength(editor, Math.hypot(x1 - x0, y1 - y0));
  const command = { title: "Set the scale from this length", execute: () => askScale(editor, { line, length }) };
  editor.setTarget({
    heading: length,
    detail: "at the current scale",
    commands: editor.initialData.isRescalable ? { accept: command } : {},
    drawShapes: (context, transform) =>
      drawPath(context, transform, createPath(editor.plan, [line]), { widthPixels: 2.5 }),
    drawLabels: (layout, transform) =>
      drawLabel(layout, transform, editor.plan.toSceneCoordinates([(x0 + x1) / 2, (y0 + y1) / 2]), [length]),
  });
}

/**
 * Ask for a scale, and save it. The page reloads once the server has labelled the drawing again.
 * @param {number[][]} line Two points in the view, in drawing coordinates.
 * @param {string} [length] The measured length of `line`. Without it, the form asks for a ratio.
 * @param {number} [view] The index of the view; by default the one around `line`.
 */
export function askScale(editor, { line, length, view }) {
  const { pageCount, isPlot } = editor.initialData;
  const hasViews = editor.views.length > Math.max(pageCount, 1);
  const scopes = [
    hasViews && ["view", "This view"],
    pageCount > 1 && ["page", "This page"],
    ["drawing", pageCount > 1 ? "All pages" : "The whole drawing"],
  ].filter(Boolean);
  const ratioField = isPlot
    ? { label: "Scale", hint: `1:100 or 1/4"=1'-0"` }
    : { label: "Unit or scale", hint: "mm, cm, m, in, ft or 1:100" };
  const valueField = length ? { label: "True length", hint: `3.6 m, 3600 mm or 11'-10"` } : ratioField;
  showForm(editor, {
    title: "Set the scale",
    note: `${length ? `The line now measures ${length}. ` : ""}The drawing is spotted again with your corrections.`,
    fields: [
      { name: "value", isRequired: true, ...valueField },
      // The views of a model share its unit, whereas each view of a plot may have its own scale.
      { name: "scope", label: "Applies to", options: scopes, value: isPlot ? scopes[0][0] : "drawing" },
    ],
    submit: ({ value, scope }) => {
      const summary = `Set the scale of the ${scope} ${length ? "from a length of" : "to"} ${value}`;
      const method = length ? "length" : "ratio";
      return editor.saveEdit({ action: "scale", summary, scope, method, value, line, view });
    },
  });
}
