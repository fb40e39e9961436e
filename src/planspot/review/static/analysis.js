// The flags and quantities. They take too long to accompany an edit, so they are fetched once the edits pause.

import { capitalize } from "planspot/dom.js";
import { ApiError } from "review/api.js";

const DEBOUNCE_MS = 400;

/** The latest flags and quantities of the drawing of `editor`, whose panels are refreshed when they arrive. */
export class Analysis {
  quantities = { totals: [], diagnostics: [], symbols: {}, rooms: [], walls: [] };
  error = null;
  #flagsByRoute = { flags: [], quantities: [] };
  #loadedVersion = null;
  #task = null;

  constructor(editor) {
    this.editor = editor;
  }

  get flags() {
    return Object.values(this.#flagsByRoute).flat();
  }

  get isCurrent() {
    return this.#loadedVersion === this.editor.labels.state.version;
  }

  /** Remove the flags with `acceptedKeys` and those that a change of `changedRows` outdates; all if that is null. */
  removeFlags(changedRows, acceptedKeys) {
    const isChanged = new Uint8Array(this.editor.labels.label.length).fill(!changedRows);
    for (const row of changedRows ?? []) isChanged[row] = 1;
    const isOutdated = ({ key, scope, rows }) =>
      acceptedKeys.includes(key) || rows[scope === "layer" ? "every" : "some"]((row) => isChanged[row]);
    for (const route in this.#flagsByRoute) {
      this.#flagsByRoute[route] = this.#flagsByRoute[route].filter((flag) => !isOutdated(flag));
    }
  }

  /** Fetch until the results match the labels. The promise also resolves after a failure, which sets `error`. */
  update() {
    return (this.#task ??= this.#fetchUntilCurrent().finally(() => (this.#task = null)));
  }

  async #fetchUntilCurrent() {
    const getVersion = () => this.editor.labels.state.version;
    try {
      while (!this.isCurrent) {
        const version = getVersion();
        if (this.#loadedVersion) await new Promise((resolve) => setTimeout(resolve, DEBOUNCE_MS));
        for (const route in this.#flagsByRoute) {
          if (version !== getVersion()) break;
          const response = await this.editor.requestApi(route);
          if (response.version === getVersion()) this.#storeResponse(route, response);
          // The server is ahead. The synchronisation is not awaited, because a queued command may await this task.
          else if (version === getVersion()) return void this.editor.enqueue(() => this.editor.syncWithServer());
        }
      }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.error = error.message;
      this.editor.refreshPanels();
    }
  }

  #storeResponse(route, { version, flags, rows, offsets, ...quantities }) {
    this.#flagsByRoute[route] = flags.map((flag, i) => ({
      ...flag,
      message: capitalize(flag.message),
      rows: rows.subarray(offsets[i], offsets[i + 1]),
    }));
    if (route === "quantities") {
      Object.assign(this, { quantities, error: null });
      this.#loadedVersion = version;
      this.editor.dispatchEvent(new Event("quantities"));
    }
    this.editor.refreshPanels();
  }
}
