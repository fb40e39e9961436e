// The card that describes the selected symbol, room or wall.

import { formatViewTitle } from "planspot/components.js";
import {
  capitalize,
  createElement,
  formatName,
  formatNumber,
  formatPercent,
  getById,
  setChildren,
} from "planspot/dom.js";
import { createClassSwatch } from "planspot/page/legend.js";
import {
  findLevel,
  formatExclusion,
  formatRoomName,
  formatSymbolSize,
  getDisplay,
  isPartial,
  rooms,
  state,
  subscribe,
  symbolsById,
  updateState,
  views,
} from "planspot/page/model.js";

const EVIDENCE_NAMES = {
  model: "the model",
  layer: "its layer's name",
  block: "its block's name",
  person: "review",
  candidate: "the model",
};
const SIZE_SOURCES = {
  person: "set in review",
  schedule: "from the drawing's schedule",
  tag: "from its tag",
  block: "from its block",
};

function explainExclusion({ view, status }) {
  if (views[view]?.counted === false) return formatExclusion(views[view]);
  if (status === "demolish") return "Not counted: it is to be demolished.";
  return "Not counted: only its shape suggests this class. Accept it in review to count it.";
}

function describeSymbol(symbol) {
  const room = rooms.find((candidate) => candidate.symbols.includes(symbol.id));
  const source = SIZE_SOURCES[symbol.width_source];
  return {
    title: [createClassSwatch(symbol.label, symbol.counted), symbol.name],
    notice: symbol.counted ? symbol.finding : explainExclusion(symbol),
    fields: {
      "Schedule no.":
        symbol.number &&
        `${symbol.number} · ${formatNumber(symbol.line_total)} in the ${isPartial ? "selection" : "building"}`,
      Tag: symbol.tag,
      Type: symbol.type !== symbol.tag && symbol.type,
      [symbol.width_mm === null ? "Size" : "Opening"]: formatSymbolSize(symbol) + (source ? `, ${source}` : ""),
      Status: symbol.status,
      Score: `${formatPercent(symbol.score)}, by ${EVIDENCE_NAMES[symbol.evidence] ?? symbol.evidence}`,
      Room: room && formatRoomName(room),
      Layer: symbol.layer,
      Entity: symbol.entity,
    },
  };
}

function describeRoom(room) {
  const counts = new Map();
  for (const symbol of room.symbols.map((id) => symbolsById.get(id)).filter(Boolean)) {
    counts.set(symbol.name, (counts.get(symbol.name) ?? 0) + 1);
  }
  const [area, printedArea, perimeter, netPerimeter] = getDisplay().rooms[room.id];
  return {
    title: formatRoomName(room) || "Room",
    fields: {
      Area: area,
      "Printed area": printedArea,
      Perimeter: perimeter,
      "Less doors": netPerimeter,
      Symbols: [...counts].map(([name, count]) => `${name} ${count}`).join(", "),
    },
  };
}

function describeWall(wall) {
  const [thickness, length, netLength] = getDisplay().walls[wall.id];
  return {
    title: formatName(wall.position),
    fields: { Thickness: thickness, Length: length, "Less openings": netLength },
  };
}

function renderCard() {
  const { symbol, room, wall } = state.selection;
  const record = symbol ?? room ?? wall;
  const card = getById("card");
  card.hidden = !record;
  if (!record) return card.replaceChildren();
  const { title, notice, fields } = (symbol ? describeSymbol : room ? describeRoom : describeWall)(record);
  const lines = Object.entries({
    ...fields,
    View: views.length > 1 && record.view !== null && formatViewTitle(views[record.view], record.view),
    Scale: findLevel(record.view)?.isScaleGuessed && createElement("span.badge", {}, "Guessed"),
  }).filter(([, value]) => value);
  setChildren(
    card,
    createElement(
      "h2",
      {},
      title,
      createElement("span.muted", {}, `#${record.id}`),
      createElement("button", { "aria-label": "Close", onclick: () => updateState({ selection: {} }) }, "×"),
    ),
    notice && createElement("p.notice", {}, capitalize(notice)),
    createElement(
      "dl",
      {},
      lines.map(([term, value]) => [createElement("dt", {}, term), createElement("dd", {}, value)]),
    ),
  );
}

export const addCard = () => subscribe(["selection", "units", "themeRevision"], renderCard);
