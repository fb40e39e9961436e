// The client of the HTTP API in server.py.

import { unpackArrays } from "planspot/data.js";
import { createElement } from "planspot/dom.js";

const DOWNLOAD_TIMEOUT_MS = 60_000;

/** A failed request. `isConflict` is true if the client's version was stale. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.isConflict = status === 409;
  }
}

/** Return the URL of the editor for the drawing name `drawing`, optionally at the stage with the name `stage`. */
export const getEditorUrl = (drawing, stage) => `/?${new URLSearchParams({ drawing, ...(stage && { stage }) })}`;

/**
 * Send a GET request, or a POST request if `body` is given: a File as is, any other value as JSON.
 * @returns {Promise<*>} The parsed response, with packed arrays decoded.
 * @throws {ApiError} The server is unreachable or returned an error status.
 */
export async function requestApi(route, query = {}, body = undefined) {
  const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const options = body && { method: "POST", ...(body instanceof File ? { body } : json) };
  return unpackArrays(await (await fetchResponse(route, query, options)).json());
}

/**
 * Fetch a file and pass it to the browser's downloads.
 * @throws {ApiError} The server is unreachable or returned an error status.
 */
export async function downloadFile(route, query = {}) {
  const response = await fetchResponse(route, query);
  const [, name] = response.headers.get("Content-Disposition").split("UTF-8''");
  const href = URL.createObjectURL(await response.blob());
  createElement("a", { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIMEOUT_MS);
}

async function fetchResponse(route, query, options) {
  const response = await fetch(`/api/${route}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new ApiError("the server is not responding; start planspot review again");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new ApiError(detail ?? `the server returned status ${response.status}`, response.status);
}
