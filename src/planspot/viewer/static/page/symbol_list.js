// The list of symbols, with its filter and sort order.

import { VirtualList } from "planspot/components.js";
import { createElement, formatNumber, formatPercent, getById, isTextInputEvent, setChildren } from "planspot/dom.js";
import { createClassSwatch } from "planspot/page/legend.js";
import {
  data,
  formatSymbolSize,
  getDisplay,
  isInView,
  levels,
  state,
  subscribe,
  symbols,
  updateState,
  views,
} from "planspot/page/model.js";
import { SymbolSearch } from "planspot/page/search.js";

const ROW_HEIGHT_PIXELS = 28;

const collator = new Intl.Collator("en", { numeric: true });
const COMPARATORS = {
  number: (a, b) => (a.number ?? Number.MAX_VALUE) - (b.number ?? Number.MAX_VALUE),
  name: (a, b) => a.label - b.label || collator.compare(a.name, b.name),
  type: (a, b) => collator.compare(a.type ?? "", b.type ?? ""),
  size: (a, b) => (a.width_mm ?? a.length_mm) - (b.width_mm ?? b.length_mm),
  score: (a, b) => a.score - b.score,
};

let search;

/** Return a predicate that tells whether a symbol matches the filter text. */
export function compileFilter() {
  if (!state.query) return () => true;
  const getSizeTexts = ({ index }) => Object.values(data.display).map(({ symbolSizes }) => symbolSizes[index]);
  search ??= new SymbolSearch(symbols, getSizeTexts);
  return search.compileQuery(state.query);
}

function createRow(symbol, onclick) {
  return createElement(
    "div.row.columns",
    { role: "option", "aria-selected": symbol === state.selection.symbol, onclick },
    createElement("span.muted", {}, symbol.number),
    createElement(
      symbol.counted ? "span" : "s.muted",
      { title: symbol.counted ? symbol.name : `${symbol.name}, not counted` },
      createClassSwatch(symbol.label, symbol.counted),
      symbol.name,
    ),
    createElement("span.muted", { title: symbol.type }, symbol.type),
    createElement("span.muted", { title: formatSymbolSize(symbol) }, formatSymbolSize(symbol, false)),
    createElement(
      "span",
      {},
      createElement(symbol.isDoubtful ? "span.badge" : "span.muted", {}, formatPercent(symbol.score)),
    ),
  );
}

/** Fill the list and keep it up to date. `showSelection` selects something and zooms to it. */
export function addSymbolList(showSelection) {
  const showSymbol = (symbol) => showSelection({ symbol, symbols: [symbol] });
  const list = new VirtualList(getById("symbols"), ROW_HEIGHT_PIXELS, (symbol) =>
    createRow(symbol, () => showSymbol(symbol)),
  );
  const order = { key: "score", direction: 1 };

  function renderList() {
    const isMatch = compileFilter();
    const isInScope = (symbol) => (state.view === null ? views[symbol.view]?.counted !== false : isInView(symbol));
    const items = symbols.filter(
      (symbol) => isInScope(symbol) && !state.hiddenLabels.has(symbol.label) && isMatch(symbol),
    );
    list.host.scrollTop = 0;
    list.setItems(items.sort((a, b) => b.counted - a.counted || order.direction * COMPARATORS[order.key](a, b)));
    const counted = items.filter((symbol) => symbol.counted);
    const isMultiplied = state.view === null && levels.some((level) => level.multiplier > 1);
    const doubtfulCount = counted.filter((symbol) => symbol.isDoubtful).length;
    setChildren(
      getById("symbol-count"),
      `${formatNumber(counted.length)} ${isMultiplied ? "as drawn" : "counted"}`,
      doubtfulCount > 0 && createElement("span.badge", {}, `${formatNumber(doubtfulCount)} doubtful`),
    );
    getById("no-symbols").hidden = items.length > 0;
    for (const { dataset } of getById("headings").children) {
      dataset.sorted = dataset.order !== order.key ? "" : order.direction > 0 ? "up" : "down";
    }
  }

  getById("search").oninput = ({ target }) => updateState({ query: target.value.trim() });
  getById("headings").onclick = ({ target: { dataset } }) => {
    if (!dataset.order) return;
    Object.assign(order, { key: dataset.order, direction: dataset.order === order.key ? -order.direction : 1 });
    renderList();
  };
  addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || state.tab !== "symbols" || !list.items.length) return;
    if (isTextInputEvent(event) && event.target !== getById("search")) return;
    event.preventDefault();
    showSymbol(list.getAdjacentItem(state.selection.symbol, step));
  });
  subscribe(["view", "query", "hiddenLabels"], renderList);
  subscribe(["selection", "tab", "units", "themeRevision"], () => {
    const { sizeUnit } = getDisplay();
    getById("size-heading").textContent = sizeUnit ? `Size (${sizeUnit})` : "Size";
    list.scrollToItem(state.selection.symbol);
  });
}
