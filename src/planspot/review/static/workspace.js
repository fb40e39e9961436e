// The entry module of the workspace page: uploads, the list of drawings with their views, and the workbook.

import { getById, createElement, setChildren, formatName, formatNumber, formatCount } from "planspot/dom.js";
import "planspot/theme.js";
import { downloadFile, requestApi, getEditorUrl } from "review/api.js";
import { describeCounting, getViewName } from "review/views.js";

const MAX_LISTED_CLASSES = 4;
const MAX_LISTED_VIEWS = 8;
const MAX_TOTALLED_DRAWINGS = 30; // A larger directory is spotted only as far as it is scrolled, or for the workbook.

let renderCount = 0; // Identifies the latest call of `renderList`; earlier ones stop.

function createViewList(views) {
  const entries = views.map((view, index) => ({ ...view, name: getViewName(view, index) }));
  const isListed = (view) => view.counted || view.kind.endsWith("plan");
  const listed = entries.filter(isListed).slice(0, MAX_LISTED_VIEWS);
  const rows = listed.map((view) =>
    createElement(
      view.counted ? "li" : "li.muted",
      {},
      createElement("span.name", {}, view.name),
      createElement("span", {}, describeCounting(view)),
      createElement(view.counted && view.isGuessed ? "span.guessed" : "span.muted", {}, view.scale),
    ),
  );
  const others = entries.filter((view) => !listed.includes(view));
  const otherKinds = [...new Set(others.map((view) => view.kind.replaceAll("_", " ")))].join(", ");
  const remainder = `${formatCount(others.length, "more view")}: ${otherKinds}`;
  return createElement("ul.views", {}, rows, others.length > 0 && createElement("li.muted.remainder", {}, remainder));
}

function renderDrawing(item, drawing, acceptsUploads) {
  const { name, error, editCount, finished, counts, views, flagCount, queuedSymbolCount, mismatchCount } = drawing;
  const state = finished ? "Finished ✓" : editCount ? formatCount(editCount, "edit") : "Not started";
  const countTexts = Object.entries(counts ?? {})
    .slice(0, MAX_LISTED_CLASSES)
    .map(([className, count]) => `${className.replaceAll("_", " ")} ${formatNumber(count)}`);
  const createLink = (stage, ...children) => createElement("a.action", { href: getEditorUrl(name, stage) }, children);
  const createBadge = (count, text = formatNumber(count)) => count > 0 && createElement("span.badge", {}, text);
  const onclick = () => requestApi("remove", { drawing: name }, {}).then(renderList).catch(showError);
  const hadFocus = item.contains(document.activeElement);
  const link = createElement("a.name", { href: getEditorUrl(name) }, name);
  const header = createElement(
    "header",
    {},
    link,
    !error && createElement(finished ? "span.checked" : "span.muted", {}, state),
    createElement("span.muted.name.counts", {}, counts ? countTexts.join(" · ") : error ? "" : "Spotting…"),
    createBadge(mismatchCount, `${mismatchCount} no longer fit`),
    !error && [
      createLink("views", "Views and scales"),
      createLink("queue", "Queue", createBadge(flagCount + queuedSymbolCount)),
    ],
    acceptsUploads && createElement("button.action", { onclick, "aria-label": `Remove ${name}` }, "Remove"),
  );
  setChildren(item, header, error && createElement("p.error", {}, error), views && createViewList(views));
  if (hadFocus) link.focus();
}

function renderProject({ counts, totals, missingCount, warnings }) {
  const entries = [
    ...Object.entries(counts).map(([name, count]) => [formatName(name), formatNumber(count)]),
    ...totals,
  ];
  const createTile = ([name, text]) =>
    createElement("div", {}, createElement("dt", {}, name), createElement("dd", {}, text));
  setChildren(getById("totals"), entries.map(createTile));
  const lines = [
    ...(missingCount ? [`The totals omit ${formatCount(missingCount, "unreadable file")}.`] : []),
    ...warnings,
  ];
  setChildren(
    getById("project-warnings"),
    lines.map((line) => createElement("li", {}, line)),
  ).hidden = !lines.length;
}

async function renderList() {
  const renderIndex = ++renderCount;
  const start = Number(new URLSearchParams(location.search).get("start"));
  const { path, acceptsUploads, isDataset, drawings, total } = await requestApi("drawings", { start });
  if (renderIndex !== renderCount) return;
  const end = start + drawings.length;
  const finishedCount = drawings.filter((drawing) => drawing.finished).length;
  const rangeText = drawings.length < total ? `${formatNumber(start + 1)} to ${formatNumber(end)} of ` : "";
  Object.assign(getById("more"), { hidden: end >= total, href: `/?start=${end}` });
  getById("path").textContent = acceptsUploads ? "Take off a set of drawings" : path;
  getById("progress").textContent = total
    ? `${rangeText}${formatCount(total, "drawing")}, ${formatNumber(finishedCount)} finished`
    : "Add the drawings, check their views and scales, work through the queue, and download the workbook.";
  Object.assign(getById("drop-zone"), { hidden: !acceptsUploads, className: total ? "compact" : "" });
  getById("upload-directory").textContent = path;
  getById("review-step").hidden = !total;
  getById("workbook-step").hidden = !total || isDataset;
  renderProject({ counts: {}, totals: [], warnings: [] });
  const items = drawings.map(() => createElement("li.drawing"));
  const renderItem = (index) => renderDrawing(items[index], drawings[index], acceptsUploads);
  setChildren(getById("drawings"), items);
  items.forEach((_, index) => renderItem(index));

  // Spotting takes seconds, so summaries are requested sequentially.
  let requestQueue = Promise.resolve();
  const enqueue = (request) =>
    (requestQueue = requestQueue.then(() => renderIndex === renderCount && request()).catch(showError));
  const loadSummary = async (index) => {
    if (drawings[index].counts || drawings[index].error) return;
    drawings[index] = await requestApi("summary", { drawing: drawings[index].name });
    renderItem(index);
  };
  const loadProject = async () => {
    if (drawings.every((drawing) => drawing.error)) return;
    const project = await requestApi("project");
    if (renderIndex !== renderCount) return;
    renderProject(project);
    drawings.forEach((drawing, index) => {
      drawing.views = project.views[drawing.name] ?? drawing.views;
      renderItem(index);
    });
  };
  if (total <= MAX_TOTALLED_DRAWINGS && !isDataset) {
    items.forEach((_, index) => enqueue(() => loadSummary(index)));
    return enqueue(loadProject);
  }
  const observer = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      enqueue(() => loadSummary(items.indexOf(target)));
    }
  });
  for (const item of items) observer.observe(item);
}

function showError(error) {
  getById("errors").append(createElement("li", {}, error.message));
  getById("errors").hidden = false;
}

/** Upload each of `files`. One that fails is reported, and does not stop the others. */
async function uploadFiles(files) {
  setChildren(getById("errors")).hidden = true;
  for (const [index, file] of files.entries()) {
    getById("progress").textContent = `Adding ${file.name} (${index + 1} of ${files.length})…`;
    await requestApi("upload", { name: file.name }, file).catch(({ message, status }) => {
      // The request also fails without a status if the browser cannot read the file, as for a directory.
      const cause = status ? message : `${file.name}: not added; it is a directory or unreadable, or ${message}`;
      showError(new Error(cause));
    });
  }
  await renderList();
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  uploadFiles([...event.dataTransfer.files]).catch(showError);
});
addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  const links = [...document.querySelectorAll(".drawing a.name")];
  if (!step) return;
  event.preventDefault();
  links[Math.max(0, links.indexOf(document.activeElement) + step)]?.focus();
});
getById("file").onchange = ({ target }) => {
  uploadFiles([...target.files]).catch(showError);
  target.value = "";
};
getById("workbook").onclick = async ({ target }) => {
  target.disabled = true;
  await downloadFile("workbook").catch(({ message }) => {
    setChildren(getById("project-warnings"), createElement("li", {}, `Not downloaded: ${message}.`)).hidden = false;
  });
  target.disabled = false;
};
addEventListener("pageshow", () => renderList().catch(showError));
