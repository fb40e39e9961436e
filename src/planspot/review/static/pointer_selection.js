// The pointer tools: selection by click, box or lasso, measuring, and placing a symbol.

import { HIDDEN } from "planspot/canvas.js";
import { addControls, addTooltip } from "planspot/controls.js";
import { getById, isTextInputEvent, formatPercent, formatName } from "planspot/dom.js";
import { askToPlaceSymbol, findPlacedSymbol, selectPlacedSymbol } from "review/placed.js";
import { showMeasurement } from "review/scale.js";
import { selectConnected } from "review/selection.js";

const REPEAT_CLICK_RADIUS_PIXELS = 3;
const SNAP_RADIUS_PIXELS = 8;
const CYCLED_TOOLS = ["box", "lasso", "pan"];
const TOOLS = [...CYCLED_TOOLS, "measure", "place"];
const TOOL_HINTS = {
  measure: "Drag along a length, or click its two ends. The ends snap to strokes.",
  place: "Drag a box where the symbol is.",
};

const drawOutline = (corners) => getById("selection-outline").setAttribute("points", corners.join(" "));

/** Return the point of a line segment that is nearest to (x, y). */
function projectPoint([x, y], [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const fraction = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0));
  return [x0 + fraction * dx, y0 + fraction * dy];
}

/** Translates pointer events on the canvas into selections of `editor`. */
export class PointerSelection {
  tool = "box";
  #isSpaceDown = false;
  #lastClick = null;
  #onLine = null; // Receives the next line, in place of the tool.
  #lineStart = null; // The first click of a line, in scene coordinates.

  constructor(editor) {
    this.editor = editor;
    const showTooltip = addTooltip(editor.plan);
    addControls(editor.plan, {
      onClick: (point, event) => this.#onClick(point, event),
      onHover: (point) => {
        if (this.#lineStart && point) this.#previewLine(point);
        else showTooltip(point, point && this.#formatTooltip(point));
      },
      startDrag: (point, event) => this.#startDrag(point, event),
    });
    editor.plan.host.querySelector(".pointer-layer").ondblclick = () => {
      if (this.#drawsLine || !editor.stage.selectsStrokes) return;
      // The second click of a double-click has advanced to the next candidate; restore the first.
      if (this.#lastClick?.candidates.length)
        this.#updateSelection(this.#lastClick.candidates[0], this.#lastClick.event, this.#lastClick.previousRows);
      if (editor.rows.length === 1) editor.enqueue(() => selectConnected(editor));
    };
    for (const type of ["keydown", "keyup"]) {
      addEventListener(type, (event) => {
        if (event.key === " " && !isTextInputEvent(event)) this.#isSpaceDown = type === "keydown";
      });
    }
    addEventListener("blur", () => (this.#isSpaceDown = false));
    for (const tool of TOOLS) getById(tool).onclick = () => this.setTool(tool);
    this.setTool("box");
  }

  setTool(tool = CYCLED_TOOLS[(CYCLED_TOOLS.indexOf(this.tool) + 1) % CYCLED_TOOLS.length]) {
    this.#onLine = this.#lineStart = null;
    drawOutline([]);
    if (TOOL_HINTS[tool]) this.editor.showMessage(TOOL_HINTS[tool]);
    this.tool = this.editor.plan.host.dataset.tool = tool;
    for (const other of TOOLS) getById(other).setAttribute("aria-pressed", other === tool);
  }

  /** Enqueue `onLine` with the next line that the user draws, as two points in drawing coordinates. */
  requestLine(onLine) {
    this.#onLine = onLine;
  }

  /** Abandon any line, and leave the measuring or placing tool. Return whether there was anything to cancel. */
  cancelGesture() {
    const isActive = Boolean(this.#onLine) || !CYCLED_TOOLS.includes(this.tool);
    if (isActive) this.setTool("box");
    return isActive;
  }

  get #drawsLine() {
    return this.tool === "measure" || Boolean(this.#onLine);
  }

  /** Return the vertex or the point of a stroke that is nearest to a screen position, in scene coordinates. */
  #snapPoint(point) {
    const { strokes, camera } = this.editor.plan;
    const [x, y] = camera.toPlanCoordinates(...point);
    const radius = SNAP_RADIUS_PIXELS / camera.scale;
    const vertices = [];
    const projections = [];
    for (const row of strokes.findNearPoint(x, y, radius, () => true)) {
      const length = strokes.flattenStroke(row, radius / 20);
      const getVertex = (i) => [strokes.vertexBuffer[i], strokes.vertexBuffer[i + 1]];
      vertices.push(getVertex(0), getVertex(length - 2));
      for (let i = 2; i < length; i += 2) projections.push(projectPoint([x, y], getVertex(i - 2), getVertex(i)));
    }
    const computeDistance = (other) => Math.hypot(other[0] - x, other[1] - y);
    const findNearest = (points) =>
      points
        .filter((other) => computeDistance(other) <= radius)
        .sort((a, b) => computeDistance(a) - computeDistance(b))[0];
    return findNearest(vertices) ?? findNearest(projections) ?? [x, y];
  }

  #previewLine(point) {
    const { camera } = this.editor.plan;
    drawOutline([this.#lineStart, this.#snapPoint(point)].map((end) => camera.toScreenCoordinates(...end)));
  }

  #endLine(point) {
    const { editor } = this;
    const line = [this.#lineStart, this.#snapPoint(point)].map((end) => editor.toDrawingCoordinates(end));
    const onLine = this.#onLine ?? ((ends) => showMeasurement(editor, ends));
    this.#onLine = this.#lineStart = null;
    drawOutline([]);
    editor.enqueue(() => onLine(line));
  }

  /** Return the possible selections at `point` as arrays of rows: symbols first, then single strokes. */
  #findCandidates(point, strokesOnly) {
    const { plan, labels, stage } = this.editor;
    const rows = plan.findStrokesAt(...point).filter((row) => stage.isSelectable(row));
    if (strokesOnly) return rows.map((row) => [row]);
    const symbols = labels.findSymbols(rows).filter((symbol) => stage.selectsEntireSymbol(symbol));
    if (!rows.length) {
      const enclosing = labels.members.findEnclosingGroup(
        plan.strokes,
        ...plan.camera.toPlanCoordinates(...point),
        (symbol) => stage.selectsEntireSymbol(symbol),
      );
      if (enclosing >= 0) symbols.push(enclosing);
    }
    return [...symbols.map((symbol) => labels.getSymbolRows(symbol)), ...rows.map((row) => [row])];
  }

  /** Select the first candidate. Repeated clicks at one position cycle through the candidates. */
  #onClick(point, event) {
    const { editor } = this;
    if (this.#lineStart) return this.#endLine(point);
    if (this.#drawsLine) return (this.#lineStart = this.#snapPoint(point));
    const scenePoint = editor.plan.camera.toPlanCoordinates(...point);
    if (!editor.stage.selectsStrokes) return editor.stage.onClick(scenePoint, event);
    const placed = !event.altKey && findPlacedSymbol(editor, scenePoint);
    if (placed) return selectPlacedSymbol(editor, placed);
    const lastClick = this.#lastClick;
    const isSamePosition =
      lastClick &&
      Math.hypot(point[0] - lastClick.point[0], point[1] - lastClick.point[1]) <= REPEAT_CLICK_RADIUS_PIXELS;
    const isRepeat = isSamePosition && lastClick.selectionGroups === this.editor.selectionGroups;
    const candidates = this.#findCandidates(point, event.altKey);
    const candidateIndex = isRepeat ? (lastClick.candidateIndex + 1) % (candidates.length || 1) : 0;
    const previousRows = isRepeat ? lastClick.previousRows : this.editor.rows;
    this.#lastClick = { point, event, candidates, candidateIndex, previousRows };
    this.#updateSelection(candidates[candidateIndex] ?? [], event, previousRows);
    this.#lastClick.selectionGroups = this.editor.selectionGroups;
    if (candidates.filter((rows) => rows.length === 1).length > 1) {
      this.editor.showMessage(`${candidateIndex + 1} of ${candidates.length} here. Click again for the next.`);
    }
  }

  #updateSelection(rows, { shiftKey, ctrlKey, metaKey }, previousRows = this.editor.rows) {
    const rowSet = new Set(rows);
    if (ctrlKey || metaKey) this.editor.setSelection(previousRows.filter((row) => !rowSet.has(row)));
    else this.editor.setSelection(shiftKey ? [...new Set([...previousRows, ...rows])] : rows);
  }

  #startDrag(start, event) {
    const { editor } = this;
    const { plan, stage } = editor;
    if (event.button !== 0 || this.#isSpaceDown) return null;
    if (this.#drawsLine) {
      let end = start;
      this.#lineStart = this.#snapPoint(start);
      return { move: (point) => this.#previewLine((end = point)), end: () => this.#lineStart && this.#endLine(end) };
    }
    const isPlacing = this.tool === "place";
    if (!isPlacing && (event.pointerType === "touch" || this.tool === "pan" || !stage.selectsStrokes)) return null;
    const isLasso = !isPlacing && (this.tool === "lasso" || event.altKey);
    let corners = [start];
    return {
      move: ([x, y]) => {
        corners = isLasso ? [...corners, [x, y]] : [start, [x, start[1]], [x, y], [start[0], y]];
        drawOutline(corners);
      },
      end: () => {
        drawOutline([]);
        const polygon = corners.map((corner) => plan.camera.toPlanCoordinates(...corner));
        if (isPlacing) {
          editor.setSelection();
          const diagonal = [polygon[0], polygon[2]].map((corner) => editor.toDrawingCoordinates(corner));
          return editor.enqueue(() => askToPlaceSymbol(editor, diagonal));
        }
        this.#updateSelection(
          plan.strokes.findInsidePolygon(polygon, (row) => plan.styleByRow[row] !== HIDDEN && stage.isSelectable(row)),
          event,
        );
      },
    };
  }

  #formatTooltip(point) {
    const { plan, labels, scene } = this.editor;
    const [row] = plan.findStrokesAt(...point);
    if (row === undefined) return null;
    const symbol = labels.instance[row];
    const description =
      symbol < 0
        ? labels.formatClassName(row)
        : `${formatName(labels.getSymbolName(symbol))} ${formatPercent(labels.scores[symbol])}`;
    return `${description} · layer ${scene.layers[scene.layer[row]]}`;
  }
}
