// Mouse, touch and keyboard navigation, and the buttons, scale bar and tooltip that overlay the canvas.

import { createElement, isTextInputEvent, formatNumber } from "planspot/dom.js";
import { toggleTheme } from "planspot/theme.js";

const DRAG_THRESHOLD_PIXELS = 4;
const ZOOM_STEP = 1.5;
const PAN_STEP_PIXELS = 120;
const SCALE_BAR_PIXELS = 140;
const SCALE_BAR_UNITS = {
  metric: [
    { symbol: "m", sizeMm: 1000 },
    { symbol: "mm", sizeMm: 1 },
  ],
  imperial: [
    { symbol: "ft", sizeMm: 304.8 },
    { symbol: "in", sizeMm: 25.4 },
  ],
};

/**
 * Add navigation to a canvas. Points are [x, y] in screen pixels.
 * @param {PlanCanvas} plan
 * @param {Function} handlers.onClick Receives the point and the event.
 * @param {Function} [handlers.onHover] Receives the point, or null when hovering ends, and the event.
 * @param {Function} [handlers.startDrag] Returns { move(point), end() } to handle a drag, or null to pan.
 */
export function addControls(plan, { onClick, onHover, startDrag }) {
  const pointerLayer = createElement("div.pointer-layer");
  plan.canvas.after(pointerLayer, createButtons(plan), createScaleBar(plan));
  trackPointers(pointerLayer, plan.camera, { onClick, onHover, startDrag });
  pointerLayer.addEventListener("wheel", (event) => zoomByWheel(event, plan.camera), { passive: false });
  addEventListener("keydown", (event) => moveByKey(event, plan));
}

function trackPointers(pointerLayer, camera, { onClick, onHover, startDrag }) {
  const pointers = new Map();
  let gesture = null;
  pointerLayer.oncontextmenu = (event) => event.preventDefault();
  pointerLayer.onpointerdown = (event) => {
    const point = [event.offsetX, event.offsetY];
    pointerLayer.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, point);
    gesture = { point, event, isDrag: pointers.size > 1, dragHandler: null };
  };
  pointerLayer.onpointermove = (event) => {
    const point = [event.offsetX, event.offsetY];
    const previousPoint = pointers.get(event.pointerId);
    if (!previousPoint) return onHover?.(point, event);
    if (!gesture.isDrag) {
      if (computeDistance(point, gesture.point) < DRAG_THRESHOLD_PIXELS) return;
      Object.assign(gesture, { isDrag: true, dragHandler: startDrag?.(gesture.point, gesture.event) });
      onHover?.(null, event);
    }
    pointers.set(event.pointerId, point);
    if (gesture.dragHandler) return gesture.dragHandler.move(point);
    const otherPointer = [...pointers.values()].find((other) => other !== point);
    if (otherPointer)
      camera.zoomBy(
        computeDistance(point, otherPointer) / computeDistance(previousPoint, otherPointer) || 1,
        ...otherPointer,
      );
    else camera.panBy(point[0] - previousPoint[0], point[1] - previousPoint[1]);
  };
  pointerLayer.onpointerup = pointerLayer.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (gesture.dragHandler) gesture.dragHandler.end();
    else if (!gesture.isDrag && event.button === 0) onClick(gesture.point, event);
  };
  pointerLayer.onpointerleave = (event) => onHover?.(null, event);
}

const computeDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function zoomByWheel(event, camera) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  // Browsers report a trackpad pinch as wheel events with ctrlKey set and smaller deltas.
  const steps = Math.max(-1, Math.min(1, pixels / (event.ctrlKey ? 40 : 160)));
  camera.zoomBy(ZOOM_STEP ** -steps, event.offsetX, event.offsetY);
}

function moveByKey(event, plan) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isTextInputEvent(event)) return;
  const panDirection = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  const zoomFactor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
  if (panDirection) plan.camera.panBy(panDirection[0] * PAN_STEP_PIXELS, panDirection[1] * PAN_STEP_PIXELS);
  else if (zoomFactor) plan.camera.zoomBy(zoomFactor);
  else if (event.key === "f") plan.zoomToBox();
  else return;
  event.preventDefault();
}

function createButtons(plan) {
  const createButton = (icon, title, onclick) =>
    createElement(`button.icon.${icon}`, { title, "aria-label": title, onclick });
  return createElement(
    "div.canvas-controls.floating",
    {},
    createButton("plus", "Zoom in (+)", () => plan.camera.zoomBy(ZOOM_STEP)),
    createButton("minus", "Zoom out (-)", () => plan.camera.zoomBy(1 / ZOOM_STEP)),
    createButton("fit", "Whole plan (F)", () => plan.zoomToBox()),
    createButton("theme", "Light or dark", toggleTheme),
  );
}

function createScaleBar(plan) {
  const bar = createElement("div.scale-bar");
  const updateBar = () => {
    const maxLengthMm = SCALE_BAR_PIXELS / plan.camera.scale;
    const [large, small] = SCALE_BAR_UNITS[plan.displayUnits];
    const { symbol, sizeMm } = maxLengthMm >= large.sizeMm ? large : small;
    const maxLength = maxLengthMm / sizeMm;
    const decade = 10 ** Math.floor(Math.log10(maxLength));
    const length = [5, 2, 1].map((digit) => digit * decade).find((candidate) => candidate <= maxLength);
    bar.style.width = `${length * sizeMm * plan.camera.scale}px`;
    bar.textContent = `${formatNumber(length)} ${symbol}`;
  };
  plan.addEventListener("move", updateBar);
  plan.addEventListener("paint", updateBar);
  return bar;
}

/** Add a tooltip. Return a function (point, text) that shows it, or hides it if `text` is empty. */
export function addTooltip(plan) {
  const tooltip = plan.host.appendChild(createElement("div.tooltip", { hidden: "" }));
  return (point, text) => {
    tooltip.hidden = !text;
    if (!text) return;
    tooltip.textContent = text;
    const x = Math.min(point[0] + 14, plan.camera.width - tooltip.offsetWidth - 4);
    tooltip.style.translate = `${x}px ${Math.min(point[1] + 18, plan.camera.height - 32)}px`;
  };
}
