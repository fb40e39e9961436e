// Symbols that the user places where the drawing has no strokes for them.

import { formatName } from "planspot/dom.js";
import { askSymbolValues, saveAndAdvance } from "review/edits.js";
import { showForm } from "review/form.js";
import { drawBox } from "review/overlays.js";

/** Place a symbol of the class or kind `name` between two `corners` in drawing coordinates. */
export const placeSymbol = (editor, name, corners) =>
  saveAndAdvance(editor, { action: "place", summary: `Place 1 ${name.replaceAll("_", " ")}`, name, corners });

/** Place a symbol of the class that the symbol stage shows. In other stages, ask for the class. */
export function askToPlaceSymbol(editor, corners) {
  if (editor.stage.name === "symbols") return placeSymbol(editor, editor.classes[editor.activeLabel].name, corners);
  const names = editor.classes.filter((entry) => entry.countable).flatMap((entry) => [entry.name, ...entry.kinds]);
  const options = names.map((name) => [name, formatName(name)]);
  showForm(editor, {
    title: "Place a symbol",
    fields: [{ name: "name", label: "Class or kind", options, value: names.includes("door") ? "door" : "" }],
    submit: ({ name }) => placeSymbol(editor, name, corners),
  });
}

/** Return the placed symbol whose box contains a point in scene coordinates, or undefined. */
export function findPlacedSymbol({ labels, plan }, [x, y]) {
  return labels.state.placed.findLast(({ bbox_mm }) => {
    const [x0, y0, x1, y1] = plan.toSceneCoordinates(bbox_mm);
    return x0 <= x && x <= x1 && y0 <= y && y <= y1;
  });
}

/** Make a placed symbol the target of the commands. */
export function selectPlacedSymbol(editor, { id, name, bbox_mm }) {
  const save = (summary, changes) => editor.saveEdit({ action: "place", summary, id, name, ...changes });
  const saveValues = (values) => save("Set the tag and size of 1 placed symbol", { values });
  editor.setTarget({
    heading: formatName(name),
    detail: ["placed without strokes", ...(editor.analysis.quantities.symbols[id] ?? [])].filter(Boolean).join(" · "),
    kinds: editor.classes[editor.labels.findLabel(name)].kinds,
    commands: {
      remove: { title: "Remove", execute: () => save("Remove 1 placed symbol", { name: "" }) },
      properties: { title: "Tag and size", execute: () => askSymbolValues(editor, [id], saveValues) },
    },
    setClass: (newName) => save(`Set 1 placed symbol to ${newName.replaceAll("_", " ")}`, { name: newName }),
    drawShapes: (context, transform) => drawBox(context, transform, editor.plan.toSceneCoordinates(bbox_mm)),
  });
}
