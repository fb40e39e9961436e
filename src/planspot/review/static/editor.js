// The state of the editor: labels, stage and selection, and their synchronisation with the server.

import { getViewFrames } from "planspot/components.js";
import { PlanCanvas } from "planspot/canvas.js";
import { getById, formatCount } from "planspot/dom.js";
import { getClassStyle, toCssColour } from "planspot/theme.js";
import { Analysis } from "review/analysis.js";
import { requestApi, ApiError } from "review/api.js";
import { Labels } from "review/labels.js";

const MAX_LISTED_NAMES = 5;

/** Return the part of a version that identifies the drawing and its uncorrected labels. */
const getChecksum = (version) => version.split("-")[0];

/** Dispatches "labels" when labels or flags change, "selection", "quantities" and "message". */
export class Editor extends EventTarget {
  /** The selection as arrays of rows: one per copy after `selectIdentical`, otherwise at most one. */
  selectionGroups = [];
  stage = null;
  activeLabel = null; // The class that the symbol stage shows and that filters the queue.
  hidesDimmed = false;
  #target = null;
  #commandQueue = Promise.resolve();

  constructor(initialData) {
    super();
    Object.assign(this, { initialData, name: initialData.name, scene: initialData.scene });
    this.labels = new Labels(initialData);
    this.analysis = new Analysis(this);
    this.plan = new PlanCanvas(getById("plan"), initialData.scene);
  }

  get classes() {
    return this.labels.state.classes;
  }

  get views() {
    return this.labels.state.views;
  }

  get rows() {
    return this.selectionGroups.flat();
  }

  /** The label that commands act on preferentially; null in the layer stage, which shows all classes. */
  get preferredLabel() {
    return this.stage.name === "classes" ? null : this.activeLabel;
  }

  /**
   * What is selected in place of strokes, such as a room or a measured line, or null. A target has a `heading`, a
   * `detail`, `commands` by name, each { title, execute }, and optionally `setClass(name)`, `kinds` and the
   * methods of a canvas annotation.
   */
  get target() {
    return this.#target ?? this.stage.target ?? null;
  }

  /** Whether `target` was set with `setTarget`, rather than by the stage's current item. */
  get hasTransientTarget() {
    return this.#target !== null;
  }

  setTarget(target) {
    this.setSelection();
    this.#target = target;
    this.dispatchEvent(new Event("selection"));
  }

  setSelection(...selectionGroups) {
    this.#target = null;
    this.selectionGroups = selectionGroups.filter((rows) => rows.length);
    this.plan.highlightRows(this.rows);
    this.dispatchEvent(new Event("selection"));
  }

  /** Convert a point from scene coordinates to the drawing coordinates that the server uses. */
  toDrawingCoordinates(point) {
    return point.map((value, axis) => value + this.scene.origin[axis]);
  }

  updateStyles() {
    const { plan, labels } = this;
    const { styleByRow, styles, frames = [] } = this.stage.computeStyles();
    const placedFrames = labels.state.placed.map(({ name, bbox_mm }) => ({
      box: plan.toSceneCoordinates(bbox_mm),
      caption: name.replaceAll("_", " "),
      colour: toCssColour(getClassStyle(this.classes[labels.findLabel(name)]).colour),
    }));
    plan.frames = [...getViewFrames(plan, this.views), ...frames, ...placedFrames];
    plan.setStyles(styleByRow, styles);
  }

  refresh() {
    this.refreshPanels();
    this.updateStyles();
  }

  refreshPanels() {
    if (this.activeLabel >= this.classes.length) this.activeLabel = null; // A named count was undone.
    this.stage.refresh();
    this.dispatchEvent(new Event("labels"));
  }

  showMessage(text, isError = false) {
    this.dispatchEvent(new CustomEvent("message", { detail: { text, isError } }));
  }

  /** Run `command` after all earlier commands, so that each key press acts on the result of the previous one. */
  enqueue(command, showError = (text) => this.showMessage(text, true)) {
    this.#commandQueue = this.#commandQueue.then(command).catch((error) => {
      if (!(error instanceof ApiError)) return reportError(error);
      showError(`Not done: ${error.message}.${error.isConflict ? " This page is now up to date; try again." : ""}`);
      if (error.isConflict) return this.syncWithServer().catch(reportError);
    });
    return this.#commandQueue;
  }

  requestApi(route, body) {
    return requestApi(route, { drawing: this.name }, body && { version: this.labels.state.version, ...body });
  }

  /**
   * Send an edit, and update the page after the server has stored it.
   * @returns {Promise<object>} The new state, or { unselectedRows } if the edit would modify unselected symbols.
   */
  async saveEdit(request) {
    const status = getById("status");
    const { selectionGroups } = this;
    const setStatus = (state, text) => Object.assign(status, { className: state, textContent: text });
    setStatus("saving", "Saving…");
    const state = await this.requestApi("edit", request).catch((error) => {
      setStatus("failed", "Not saved");
      throw error;
    });
    setStatus("saved", state.unselectedRows ? "" : "Saved");
    if (state.unselectedRows) return state;
    if (getChecksum(state.version) !== getChecksum(this.labels.state.version)) return reloadPage();
    const previousCounts = this.labels.counts;
    this.#applyState(state, this.selectionGroups === selectionGroups, request.accepted);
    const changes = this.labels.counts.flatMap((count, label) => {
      const previous = previousCounts[label] ?? 0;
      return count === previous ? [] : [`${this.classes[label].name.replaceAll("_", " ")} ${previous} → ${count}`];
    });
    const headline = { undo: `Undone: ${state.redo}`, redo: `Redone: ${state.undo}` }[request.action] ?? state.undo;
    const lines = [headline, ...changes.slice(0, 3), ...describePropagation(state.propagation)];
    this.showMessage(lines.join(" · "), state.propagation?.skipped.length > 0);
    return state;
  }

  /** Load the edits of other clients, or reload the page if the drawing or its scale has changed. */
  async syncWithServer() {
    const { version } = await this.requestApi("version");
    if (getChecksum(version) !== getChecksum(this.labels.state.version)) await reloadPage();
    else if (version !== this.labels.state.version) this.#applyState(await this.requestApi("state"), false);
    else this.analysis.update();
  }

  #applyState(state, clearsSelection, acceptedKeys = []) {
    this.labels.applyState(state);
    this.analysis.removeFlags(state.rows, acceptedKeys);
    this.analysis.update();
    if (this.#target || (clearsSelection && this.selectionGroups.length)) this.setSelection();
    this.refresh();
  }
}

/** Reload the page. The promise never resolves, so that no queued command acts on the outdated strokes. */
function reloadPage() {
  location.reload();
  return new Promise(() => {});
}

function describePropagation({ changed, skipped } = {}) {
  if (!changed) return [];
  const names = changed.length > MAX_LISTED_NAMES ? formatCount(changed.length, "other drawing") : changed.join(", ");
  return [changed.length ? `also in ${names}` : "no other drawing changed", ...skipped.map((text) => `not in ${text}`)];
}
