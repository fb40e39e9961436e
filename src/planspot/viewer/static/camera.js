// The viewport transform. Plan coordinates are millimetres with y up; screen coordinates are CSS pixels.

const MAX_SCALE = 50;
const ANIMATION_DURATION_MS = 220;

/** A pose { x, y, scale }, where (x, y) is the plan point at the viewport centre. Calls `onMove` on each change. */
export class Camera {
  x = 0;
  y = 0;
  scale = 1; // Pixels per millimetre.
  minScale = 0;
  width = 1;
  height = 1;
  #animation = null;

  constructor(onMove) {
    this.onMove = onMove;
  }

  get left() {
    return this.width / 2 - this.x * this.scale;
  }

  get top() {
    return this.height / 2 + this.y * this.scale;
  }

  get isAnimating() {
    return this.#animation !== null;
  }

  toPlanCoordinates(px, py) {
    return [(px - this.left) / this.scale, (this.top - py) / this.scale];
  }

  toScreenCoordinates(x, y) {
    return [x * this.scale + this.left, this.top - y * this.scale];
  }

  panBy(dx, dy) {
    this.setPose({ x: this.x - dx / this.scale, y: this.y + dy / this.scale, scale: this.scale });
  }

  zoomBy(factor, px = this.width / 2, py = this.height / 2) {
    const [x, y] = this.toPlanCoordinates(px, py);
    const scale = Math.max(this.minScale, Math.min(MAX_SCALE, this.scale * factor));
    this.setPose({ x: x - (px - this.width / 2) / scale, y: y + (py - this.height / 2) / scale, scale });
  }

  /** Return the pose that fits a box, padded by `margin` millimetres, into the viewport. */
  computeFitPose([x0, y0, x1, y1], margin = 0) {
    const scaleX = this.width / Math.max(x1 - x0 + 2 * margin, 1);
    const scaleY = this.height / Math.max(y1 - y0 + 2 * margin, 1);
    return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, scale: Math.min(MAX_SCALE, 0.9 * Math.min(scaleX, scaleY)) };
  }

  setPose(pose) {
    this.#animation = null;
    Object.assign(this, pose);
    this.onMove();
  }

  animateTo(to) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.setPose(to);
    this.#animation = { from: { x: this.x, y: this.y, scale: this.scale }, to, start: performance.now() };
    this.onMove();
  }

  /** Advance the running animation, if any, to the current time. */
  stepAnimation() {
    if (!this.#animation) return;
    const { from, to, start } = this.#animation;
    const progress = (performance.now() - start) / ANIMATION_DURATION_MS;
    if (progress >= 1) return this.setPose(to);
    const fraction = 1 - (1 - progress) ** 3;
    const interpolate = (a, b) => a + (b - a) * fraction;
    this.x = interpolate(from.x, to.x);
    this.y = interpolate(from.y, to.y);
    this.scale = 1 / interpolate(1 / from.scale, 1 / to.scale);
    this.onMove();
  }
}
