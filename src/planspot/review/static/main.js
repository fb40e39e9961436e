// The entry module of the editor page.

import { getById } from "planspot/dom.js";
import { onThemeChange } from "planspot/theme.js";
import { requestApi } from "review/api.js";
import { RoomStage, WallStage } from "review/building.js";
import { createCommands, bindKeyboard } from "review/commands.js";
import { Editor } from "review/editor.js";
import { LayerStage } from "review/layers.js";
import { addPanels } from "review/panels.js";
import { PointerSelection } from "review/pointer_selection.js";
import { QueueStage } from "review/queue.js";
import { SymbolStage } from "review/symbols.js";
import { ViewStage } from "review/views.js";

const POLL_INTERVAL_MS = 3000;
const query = new URLSearchParams(location.search);

function startEditor(initialData) {
  const editor = new Editor(initialData);
  const pointerSelection = new PointerSelection(editor);
  const stages = {
    classes: new LayerStage(editor),
    symbols: new SymbolStage(editor),
    queue: new QueueStage(editor),
    views: new ViewStage(editor),
    rooms: new RoomStage(editor, pointerSelection),
    walls: new WallStage(editor),
  };
  const setStage = (name) => {
    editor.stage = stages[name];
    editor.setSelection();
    pointerSelection.cancelGesture();
    editor.stage.onEnter();
    editor.refresh();
    query.set("stage", name);
    history.replaceState(null, "", `?${query}`);
  };
  const commands = createCommands(editor, { pointerSelection, setStage });
  editor.plan.displayUnits = initialData.displayUnits;
  editor.plan.annotations.unshift({
    drawShapes: (context, transform) => editor.target?.drawShapes?.(context, transform),
    drawLabels: (layout, transform) => editor.target?.drawLabels?.(layout, transform),
  });
  addPanels(editor, commands, stages);
  bindKeyboard(editor, commands);
  setStage(Object.hasOwn(stages, query.get("stage")) ? query.get("stage") : "classes");
  onThemeChange(() => editor.refresh());
  watchServer(editor);
  // The flags precede most symbols in the queue, so its first entry is unknown until they arrive.
  if (editor.stage === stages.queue) editor.stage.setCurrentItem(null);
  const loadAnalysis = async () => {
    await editor.analysis.update();
    if (editor.stage === stages.queue && editor.stage.current === null && !editor.rows.length) editor.stage.onEnter();
  };
  editor.plan.addEventListener("paint", loadAnalysis, { once: true });
  getById("loading").hidden = true;
  window.planspot = { editor, plan: editor.plan };
}

/** Follow the edits of other tabs, and a corrections file that is restored or deleted. */
function watchServer(editor) {
  const synchronise = () => editor.enqueue(() => editor.syncWithServer());
  addEventListener("focus", synchronise);
  addEventListener("pageshow", (event) => event.persisted && synchronise());
  const poll = async () => {
    // A failure is reported by the next edit or focus event.
    const response = document.hidden ? null : await editor.requestApi("version").catch(() => null);
    if (response && response.version !== editor.labels.state.version) await synchronise();
    setTimeout(poll, POLL_INTERVAL_MS);
  };
  setTimeout(poll, POLL_INTERVAL_MS);
}

async function showFailure(error) {
  getById("loading").className = "failed";
  getById("loading-text").textContent = error.message;
  getById("loading-actions").hidden = false;
  getById("retry").onclick = () => location.reload();
  const drawing = query.get("drawing");
  const { acceptsUploads } = await requestApi("drawings").catch(() => ({}));
  getById("back").hidden = !drawing;
  getById("remove-file").hidden = !acceptsUploads || error.status === 404;
  getById("remove-file").onclick = () =>
    requestApi("remove", { drawing }, {}).then(() => location.replace("/"), showFailure);
}

requestApi("open", query).then(startEditor, showFailure);
