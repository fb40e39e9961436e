const LABEL_SIZE_PX = 13;
const MIN_FOCUS_SIZE = 600; // in image units of 10 mm
const DRAG_THRESHOLD_PX = 4;

const svg = document.querySelector("svg");
const marks = document.getElementById("marks");
const viewBox = svg.viewBox.baseVal;
const extent = { x: viewBox.x, y: viewBox.y, width: viewBox.width, height: viewBox.height };
let drag = null;

function setViewBox(x, y, width, height) {
  Object.assign(viewBox, { x, y, width, height });
  marks.setAttribute("font-size", LABEL_SIZE_PX / svg.getScreenCTM().a);
}

function showBox(box, margin) {
  setViewBox(box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin);
}

function showWholePlan() {
  showBox(extent, 0.03 * Math.max(extent.width, extent.height));
}

function toImagePoint(event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
}

function selectChange(index) {
  for (const element of document.querySelectorAll("[data-index]")) {
    element.classList.toggle("selected", element.dataset.index === index);
  }
  document.querySelector("button.selected").scrollIntoView({ block: "nearest" });
}

svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = toImagePoint(event);
  const factor = Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 300)));
  setViewBox(x + (viewBox.x - x) * factor, y + (viewBox.y - y) * factor, viewBox.width * factor, viewBox.height * factor);
}, { passive: false });

svg.addEventListener("pointerdown", (event) => {
  drag = { point: toImagePoint(event), x: event.clientX, y: event.clientY, mark: event.target.closest("[data-index]") };
  svg.setPointerCapture(event.pointerId);
});

svg.addEventListener("pointermove", (event) => {
  if (!drag) return;
  const { x, y } = toImagePoint(event);
  setViewBox(viewBox.x + drag.point.x - x, viewBox.y + drag.point.y - y, viewBox.width, viewBox.height);
});

svg.addEventListener("lostpointercapture", (event) => {
  const isClick = drag && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < DRAG_THRESHOLD_PX;
  if (isClick && drag.mark) selectChange(drag.mark.dataset.index);
  drag = null;
});

for (const button of document.querySelectorAll("button[data-index]")) {
  button.addEventListener("click", () => {
    selectChange(button.dataset.index);
    showBox(marks.querySelector(".selected rect").getBBox(), MIN_FOCUS_SIZE / 2);
  });
}

for (const checkbox of document.querySelectorAll("[data-layer]")) {
  checkbox.addEventListener("change", () => {
    document.getElementById(checkbox.dataset.layer).style.visibility = checkbox.checked ? "" : "hidden";
  });
}

document.getElementById("fit").addEventListener("click", showWholePlan);
addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() === "f" && !event.ctrlKey && !event.metaKey) showWholePlan();
});
showWholePlan();
