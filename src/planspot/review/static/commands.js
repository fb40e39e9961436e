// The command table, from which the key bindings, the buttons and the help dialog are generated.

import { getById, isTextInputEvent } from "planspot/dom.js";
import * as edits from "review/edits.js";
import { selectConnected, selectIdentical } from "review/selection.js";

const CLASS_KEYS = {
  wall: "w",
  door: "d",
  window: "n",
  column: "c",
  stair: "t",
  furniture: "u",
  fixture: "x",
  appliance: "p",
  axis: "g",
  dimension: "z",
  other: "o",
  lift: "l",
  railing: "r",
  beam: "b",
};
const FALLBACK_KEYS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ7890"];

/** Return one key per class: its default key, or else Shift with an unused letter of its name. */
export function assignClassKeys(classes) {
  const usedKeys = new Set();
  return classes.map(({ name }) => {
    const candidates = Object.hasOwn(CLASS_KEYS, name) ? [CLASS_KEYS[name]] : [...name.toUpperCase(), ...FALLBACK_KEYS];
    const key = candidates.find((letter) => /[a-z\d]/i.test(letter) && !usedKeys.has(letter));
    usedKeys.add(key);
    return key;
  });
}

/** Format a key binding for display. */
export const formatKey = (key) =>
  ({ ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc", Delete: "Del" })[key] ??
  key
    .replace(/^[A-Z]$/, "⇧$&")
    .replace(/^(Ctrl\+)([A-Z])$/, "$1⇧$2")
    .replace(/(?<![A-Za-z])[a-z]$/, (letter) => letter.toUpperCase());

/** Return the commands by name. Those with `usesSelection` are also shown in the selection bar. */
export function createCommands(editor, { pointerSelection, setStage }) {
  const createSelectionCommand = (title, keys, help, edit) => ({
    title,
    keys,
    help,
    usesSelection: true,
    execute: () => edit(editor),
  });
  const toggleDimmed = () => {
    editor.hidesDimmed = !editor.hidesDimmed;
    editor.updateStyles();
  };
  const clearSelection = () => {
    const hasSelection = editor.selectionGroups.length || editor.hasTransientTarget;
    const wasDrawing = pointerSelection.cancelGesture();
    if (hasSelection) editor.setSelection();
    else if (!wasDrawing) editor.stage.setCurrentItem(null);
  };
  const commands = {
    accept: {
      ...createSelectionCommand("Accept", ["Enter"], "Accept, and go to the next", edits.acceptSelection),
      allowsEmptySelection: true,
    },
    remove: createSelectionCommand(
      "Remove",
      ["Delete", "Backspace"],
      "Remove the selected symbols",
      edits.removeSymbols,
    ),
    add: createSelectionCommand("Add", ["a"], "Add the selected strokes as one symbol", edits.addSymbols),
    merge: createSelectionCommand(
      "Merge",
      ["m"],
      "Merge the selected symbols; for one, show its neighbour first",
      edits.mergeSymbols,
    ),
    split: createSelectionCommand("Split", ["s"], "Split the selected strokes off their symbol", edits.splitSymbols),
    extend: createSelectionCommand("Extend", ["e"], "Extend to the block or the touching strokes", selectConnected),
    identical: createSelectionCommand(
      "Identical",
      ["i"],
      "Select every identical copy, to correct all at once",
      selectIdentical,
    ),
    properties: {
      ...createSelectionCommand("Tag and size", ["y", "F2"], "Edit a tag, size, name or level", edits.editSymbolValues),
      opensForm: true,
    },
    count: {
      ...createSelectionCommand("Count", ["#"], "Count the copies of the selection under a name", edits.countCopies),
      opensForm: true,
    },
    undo: { keys: ["Ctrl+z"], help: "Undo", execute: () => edits.undoEdit(editor) },
    redo: { keys: ["Ctrl+Z", "Ctrl+y"], help: "Redo", execute: () => edits.redoEdit(editor) },
    finish: {
      keys: ["Ctrl+Enter"],
      help: "Finish: keep every label as it is now",
      execute: () => edits.finishDrawing(editor),
    },
    classes: { keys: ["1"], help: "Stage one: classes", execute: () => setStage("classes") },
    symbols: { keys: ["2"], help: "Stage two: symbols", execute: () => setStage("symbols") },
    queue: { keys: ["3"], help: "The queue", execute: () => setStage("queue") },
    views: { keys: ["4"], help: "Views and scales", execute: () => setStage("views") },
    rooms: { keys: ["5"], help: "Rooms", execute: () => setStage("rooms") },
    walls: { keys: ["6"], help: "Walls", execute: () => setStage("walls") },
    next: { keys: ["ArrowDown", "j"], help: "Next in the list", execute: () => editor.stage.moveCurrentItem(1) },
    previous: { keys: ["ArrowUp", "k"], help: "Previous in the list", execute: () => editor.stage.moveCurrentItem(-1) },
    escape: { keys: ["Escape"], help: "Clear the selection, then the layer", execute: clearSelection },
    propagate: {
      keys: ["v"],
      help: "Set layers in every drawing, or in this one",
      execute: () => getById("propagate").click(),
    },
    hide: { keys: ["h"], help: "Hide or show the dimmed strokes", execute: toggleDimmed },
    tool: { keys: ["q"], help: "Box, lasso or pan", execute: () => pointerSelection.setTool() },
    measure: { keys: ["/"], help: "Measure, or set the scale", execute: () => pointerSelection.setTool("measure") },
    place: {
      keys: ["*"],
      help: "Place a symbol that has no strokes",
      execute: () => pointerSelection.setTool("place"),
    },
    help: { keys: ["?"], help: "This help", execute: () => getById("help-overlay").showModal() },
  };
  for (const name in commands) commands[name].name = name;
  return commands;
}

/** Return whether `command` applies to the selected strokes. Those of a layer's flag are not symbols to edit. */
export const isApplicable = (editor, command) =>
  editor.stage.activeFlag?.scope !== "layer" || command.name === "accept";

/** Enqueue `command`, or the command of that name of the editor's target. */
export function executeCommand(editor, command) {
  return editor.enqueue(() => {
    if (!command.usesSelection) return command.execute();
    const targetCommand = editor.target?.commands[command.name];
    if (targetCommand) return targetCommand.execute();
    if (!command.allowsEmptySelection && !editor.selectionGroups.length)
      return editor.showMessage(editor.target ? "That command does not apply here." : "Select something first.");
    if (isApplicable(editor, command)) return command.execute();
    editor.showMessage("This flag is about a layer. Accept it, set its class, or select single symbols.");
  });
}

/** Bind the keys of `commands` and of the classes. */
export function bindKeyboard(editor, commands) {
  const commandByKey = new Map(Object.values(commands).flatMap((command) => command.keys.map((key) => [key, command])));
  const findClassCommand = (key) => {
    const entry = editor.classes[assignClassKeys(editor.classes).indexOf(key)];
    return entry && { execute: () => edits.setClass(editor, entry.name) };
  };
  let isAwaitingForm = false; // Text that is typed before a form opens must not run as commands.
  const onKeyDown = async (event) => {
    // The case depends on Shift alone, so that Caps Lock does not select a different class.
    const letter = event.key.length === 1 && (event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase());
    const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + (letter || event.key);
    const command = commandByKey.get(key) ?? findClassCommand(key);
    const isForControl =
      isTextInputEvent(event) || (event.key === "Enter" && event.target.matches("button, a, summary"));
    if (!command || event.altKey || isForControl || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (isAwaitingForm || (event.repeat && command !== commands.next && command !== commands.previous)) return;
    isAwaitingForm = Boolean(command.opensForm);
    await executeCommand(editor, command);
    if (command.opensForm) isAwaitingForm = false;
  };
  addEventListener("keydown", onKeyDown, { capture: true });
  // Remove the focus from a clicked control, so that it does not capture keyboard shortcuts.
  addEventListener(
    "click",
    (event) =>
      event.detail &&
      !event.target.closest("select, dialog") &&
      !document.querySelector("dialog[open]") &&
      document.activeElement.blur(),
  );
  addEventListener("change", (event) => event.target.closest("dialog") || event.target.blur());
}
