// The room and wall stages.

import { createElement, formatCount, getById } from "planspot/dom.js";
import { showForm } from "review/form.js";
import { createPath, drawLabel, drawPath } from "review/overlays.js";
import { Stage } from "review/stage.js";

const HIT_RADIUS_PIXELS = 6;
const MIN_LABEL_WIDTH_PIXELS = 46;

/**
 * A stage whose items are the rooms or walls of the latest quantities, several of which can be selected. An item is the
 * text of a record's `anchor`, which is unchanged as long as its shape is. Subclasses implement `getLines(record)`,
 * `containsPoint(path, point, record)` and the methods of a canvas annotation.
 */
class ShapeStage extends Stage {
  selectsStrokes = false;
  #selectedItems = new Set();
  #records = null;
  #shapes = new Map();
  #combinedPath = null;

  constructor(editor, name) {
    super(editor, name);
    editor.plan.annotations.push({
      drawShapes: (context, transform) => this.isVisible && this.drawShapes(context, transform),
      drawLabels: (layout, transform) => this.isVisible && this.drawLabels?.(layout, transform),
    });
    editor.addEventListener("quantities", () => this.isVisible && editor.plan.repaint());
  }

  /** The { record, path, box } of each item, in scene coordinates. */
  get shapes() {
    const records = this.editor.analysis.quantities[this.name];
    if (records !== this.#records) {
      const { plan } = this.editor;
      const createShape = (record) => {
        const lines = this.getLines(record);
        const box = [Math.min, Math.max].flatMap((reduce) => [0, 1].map((i) => reduce(...lines[0].map((p) => p[i]))));
        return { record, path: createPath(plan, lines), box: plan.toSceneCoordinates(box) };
      };
      this.#shapes = new Map(records.map((record) => [String(record.anchor), createShape(record)]));
      this.#records = records;
      this.#combinedPath = null;
    }
    return this.#shapes;
  }

  /** One path of all shapes, which is faster to draw than each on its own. */
  get combinedPath() {
    const lines = [...this.shapes.values()].flatMap(({ record }) => this.getLines(record));
    return (this.#combinedPath ??= createPath(this.editor.plan, lines));
  }

  get selectedShapes() {
    return [...this.#selectedItems].map((item) => this.shapes.get(item)).filter(Boolean);
  }

  get isVisible() {
    return this.editor.stage === this;
  }

  getItems() {
    return [...this.shapes.keys()];
  }

  isItemSelected(item) {
    return this.#selectedItems.has(item);
  }

  selectItems(items) {
    this.#selectedItems = new Set(items);
    this.current = items.at(-1) ?? null;
    this.editor.setSelection();
    this.list.scrollToItem(this.current);
  }

  onItemSelected(item) {
    this.selectItems(item === null ? [] : [item]);
    if (item !== null) this.editor.plan.zoomToDetail(this.shapes.get(item).box);
  }

  onClick(point, { shiftKey, ctrlKey, metaKey }) {
    const [item] = [...this.shapes].find(([, { path, record }]) => this.containsPoint(path, point, record)) ?? [];
    const others = shiftKey || ctrlKey || metaKey ? [...this.#selectedItems].filter((other) => other !== item) : [];
    this.selectItems(item === undefined || ctrlKey || metaKey ? others : [...others, item]);
  }

  computeStyles() {
    const isStructure = this.editor.classes.map(({ group }) => group === "structure" || group === "opening");
    return super.computeStyles((row) => isStructure[this.labels.label[row]]);
  }

  /** Save an edit, and clear the selection, whose shapes are outdated until the quantities arrive. */
  async saveEdit(request) {
    await this.editor.saveEdit(request);
    this.selectItems([]);
  }
}

const getRoomName = ({ name, number }) => [number, name].filter(Boolean).join(" ") || "Unnamed room";

/** The rooms, which can be named, split, joined and removed. */
export class RoomStage extends ShapeStage {
  constructor(editor, pointerSelection) {
    super(editor, "rooms");
    this.pointerSelection = pointerSelection;
    getById("show-rooms").onchange = () => editor.plan.repaint();
  }

  get isVisible() {
    return super.isVisible || getById("show-rooms").checked;
  }

  get hint() {
    return "Click a room to name, split or remove it. Shift-click its neighbours to join them.";
  }

  get target() {
    const shapes = this.selectedShapes;
    const rooms = shapes.map(({ record }) => record);
    if (!rooms.length) return null;
    const save = (summary, operation, fields) =>
      this.saveEdit({ action: "room", summary, operation, points: rooms.map((room) => room.anchor), ...fields });
    const subject = formatCount(rooms.length, "room");
    return {
      heading: rooms.length === 1 ? getRoomName(rooms[0]) : subject,
      detail: rooms.map((room) => room.area).join(" + "),
      commands: {
        ...(rooms.length === 1 && {
          properties: { title: "Name", execute: () => this.#askName(rooms[0], save) },
          split: { title: "Split", execute: () => this.#askDividingLine(rooms[0], save) },
        }),
        ...(rooms.length > 1 && { merge: { title: "Join", execute: () => save(`Join ${subject}`, "join") } }),
        remove: { title: "Not a room", execute: () => save(`Remove ${subject}`, "remove") },
      },
      drawShapes: (context, transform) => {
        for (const { path } of shapes) drawPath(context, transform, path, { fillOpacity: 0.2, widthPixels: 2.5 });
      },
    };
  }

  getLines(room) {
    return room.rings;
  }

  containsPoint(path, point) {
    return this.editor.plan.context.isPointInPath(path, ...point, "evenodd");
  }

  describeItem(item) {
    const room = this.shapes.get(item).record;
    const level = this.editor.views[room.view]?.level;
    return { icon: createElement("span"), title: getRoomName(room), subtitle: level, value: room.area };
  }

  #askName({ name, number }, save) {
    showForm(this.editor, {
      title: "Name the room",
      fields: [
        { name: "name", label: "Name", value: name },
        { name: "number", label: "Number", value: number },
      ],
      submit: (values) => save(`Name a room ${getRoomName(values)}`, "name", values),
    });
  }

  #askDividingLine(room, save) {
    this.editor.showMessage("Drag a line across the room, from wall to wall.");
    const summary = `Split ${getRoomName(room)}`;
    this.pointerSelection.requestLine((line) => save(summary, "split", { points: [...line, room.anchor] }));
  }

  drawShapes(context, transform) {
    const style = { fillOpacity: 0.09, strokeOpacity: this.editor.stage === this ? 0.7 : 0, widthPixels: 1 };
    drawPath(context, transform, this.combinedPath, style);
  }

  drawLabels(layout, transform) {
    for (const { record, box } of this.shapes.values()) {
      const width = (box[2] - box[0]) * transform.scale;
      if (width < MIN_LABEL_WIDTH_PIXELS * transform.pixelRatio) continue;
      const lines = [record.name, record.area].filter(Boolean);
      drawLabel(layout, transform, this.editor.plan.toSceneCoordinates(record.anchor), lines, width);
    }
  }
}

/** The walls, whose thickness can be set. */
export class WallStage extends ShapeStage {
  constructor(editor) {
    super(editor, "walls");
  }

  get hint() {
    return "Click a wall to set its thickness. Shift-click to add more.";
  }

  get target() {
    const shapes = this.selectedShapes;
    const walls = shapes.map(({ record }) => record);
    if (!walls.length) return null;
    const isAlike = (item) => this.shapes.get(item).record.thicknessMm === walls[0].thicknessMm;
    return {
      heading: formatCount(walls.length, "wall"),
      detail: `${[...new Set(walls.map((wall) => wall.thickness))].join(", ")} thick`,
      commands: {
        properties: { title: "Thickness", execute: () => this.#askThickness(walls) },
        identical: { title: "Same thickness", execute: () => this.selectItems(this.getItems().filter(isAlike)) },
      },
      drawShapes: (context, transform) => drawWalls(context, transform, shapes, 0.7),
    };
  }

  drawShapes(context, transform) {
    drawWalls(context, transform, this.shapes.values(), 0.25);
  }

  getLines(wall) {
    return [wall.line];
  }

  containsPoint(path, point, { thicknessMm }) {
    const { context, camera } = this.editor.plan;
    context.save();
    context.setLineDash([]);
    context.lineWidth = Math.max(thicknessMm, (2 * HIT_RADIUS_PIXELS) / camera.scale);
    const isHit = context.isPointInStroke(path, ...point);
    context.restore();
    return isHit;
  }

  describeItem(item) {
    const { thickness, length, isExterior } = this.shapes.get(item).record;
    const subtitle = isExterior ? "Exterior" : "Interior";
    return { icon: createElement("span"), title: `${thickness} thick`, subtitle, value: length };
  }

  #askThickness(walls) {
    const subject = formatCount(walls.length, "wall");
    const lines = walls.map((wall) => wall.anchor);
    showForm(this.editor, {
      title: `Thickness of ${subject}`,
      note: "The areas of rooms are still measured to the drawn faces.",
      fields: [{ name: "thickness", label: "Thickness", value: walls[0].thickness, isRequired: true }],
      submit: ({ thickness }) =>
        this.saveEdit({
          action: "walls",
          summary: `Set the thickness of ${subject} to ${thickness}`,
          lines,
          thickness,
        }),
    });
  }
}

function drawWalls(context, transform, shapes, strokeOpacity) {
  for (const { path, record } of shapes) {
    drawPath(context, transform, path, { strokeOpacity, widthMm: record.thicknessMm, widthPixels: 3 });
  }
}
