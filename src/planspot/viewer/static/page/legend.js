// The classes and their counts. A checkbox hides a class, and a click on its name shows it alone.

import { createElement, createSwatch, formatName, formatNumber, getById, setChildren } from "planspot/dom.js";
import { data, scene, state, subscribe, summary, updateState, views } from "planspot/page/model.js";
import { getClassStyle, toCssColour } from "planspot/theme.js";

const { classes } = scene;
const labels = [...new Set(data.label)]
  .filter((label) => label >= 0)
  .sort((a, b) => classes[b].countable - classes[a].countable || a - b);

const getClassColour = (label) => toCssColour(getClassStyle(classes[label]).colour);

/** Return a square in the colour that the plan gives a symbol of the class `label`. */
export const createClassSwatch = (label, isCounted = true) =>
  createSwatch(isCounted ? getClassColour(label) : "var(--context)");

const setHiddenLabels = (hidden) => updateState({ hiddenLabels: new Set(hidden), hoveredLabel: null });

function toggleClass(label) {
  setHiddenLabels(labels.filter((other) => state.hiddenLabels.has(other) !== (other === label)));
}

function isolateClass(label) {
  const isIsolated = labels.every((other) => state.hiddenLabels.has(other) === (other !== label));
  setHiddenLabels(isIsolated ? [] : labels.filter((other) => other !== label));
}

function createChip(label, counts) {
  const { name, countable } = classes[label];
  const checkbox = createElement("input", {
    type: "checkbox",
    autocomplete: "off",
    "aria-label": `Show ${formatName(name)}`,
    style: { accentColor: getClassColour(label) },
    onchange: () => toggleClass(label),
  });
  return createElement(
    countable ? "span.chip.countable" : "span.chip",
    {
      "data-class": name,
      onpointerenter: ({ pointerType }) =>
        pointerType === "mouse" && !state.hiddenLabels.has(label) && updateState({ hoveredLabel: label }),
      onpointerleave: () => updateState({ hoveredLabel: null }),
    },
    createElement("label", { title: "Hide or show" }, checkbox),
    createElement(
      "button",
      { title: "Show only this class", onclick: () => isolateClass(label) },
      formatName(name),
      countable && createElement("b.count", {}, formatNumber(counts[name] ?? 0)),
    ),
  );
}

/** Fill the legend and keep it up to date. The counts of the whole building include the multipliers. */
export function addLegend() {
  const host = getById("legend");
  const showAllButton = createElement(
    "button.chip",
    { id: "show-all", onclick: () => setHiddenLabels([]) },
    "Show all",
  );
  subscribe(["view", "themeRevision"], () => {
    const view = views[state.view];
    const counts = view?.counts ?? summary.counts_all_floors;
    host.classList.toggle("is-uncounted", view?.counted === false);
    setChildren(
      host,
      showAllButton,
      labels.map((label) => createChip(label, counts)),
    );
  });
  subscribe(["view", "themeRevision", "hiddenLabels"], () => {
    showAllButton.disabled = !state.hiddenLabels.size;
    host.querySelectorAll("input").forEach((input, index) => (input.checked = !state.hiddenLabels.has(labels[index])));
  });
}
