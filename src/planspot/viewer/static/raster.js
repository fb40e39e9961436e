// A software rasteriser for antialiased lines. Most strokes cover a few pixels, so canvas paths and WebGL without a GPU
// are dominated by per-stroke overhead. Rendering can also be suspended after any stroke.

const CURVE_TOLERANCE_PIXELS = 0.15;
const WORK_PER_YIELD = 40_000; // Approximately in pixels.

const packPixel = ([red, green, blue]) => (0xff << 24) | (blue << 16) | (green << 8) | red;

/** An RGBA pixel buffer, exposed as the ImageData `image`. */
export class Raster {
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.image = new ImageData(width, height);
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  /** Draw `batches` of { rows, colour, width } in order, yielding periodically. x maps to x * scale + left. */
  *drawBatches(strokes, batches, background, transform) {
    this.pixels.fill(packPixel(background));
    for (const { rows, colour, width } of batches) {
      for (let index = 0; index < rows.length;) {
        index = this.#drawChunk(strokes, rows, index, packPixel(colour), width / 2, transform);
        yield;
      }
    }
  }

  #drawChunk(strokes, rows, index, pixel, radius, { scale, left, top }) {
    const { bounds } = strokes;
    for (let work = 0; index < rows.length && work < WORK_PER_YIELD; index++, work++) {
      const row = rows[index];
      const x0 = bounds[4 * row] * scale + left;
      const x1 = bounds[4 * row + 2] * scale + left;
      if (x1 < -radius || x0 > this.width + radius) continue;
      const y0 = top - bounds[4 * row + 3] * scale;
      const y1 = top - bounds[4 * row + 1] * scale;
      if (y1 < -radius || y0 > this.height + radius) continue;
      if (x1 - x0 < 1.5 && y1 - y0 < 1.5 && radius < 1.5) {
        this.#drawPoint(
          Math.floor((x0 + x1) / 2),
          Math.floor((y0 + y1) / 2),
          pixel,
          (0.3 + x1 - x0 + y1 - y0) * radius,
        );
        continue;
      }
      const length = strokes.flattenStroke(row, CURVE_TOLERANCE_PIXELS / scale);
      const { vertexBuffer } = strokes;
      const cap = length === 4 || radius > 2 ? radius : 0; // Square caps close corners, but distort thin curves.
      for (let i = 2; i < length; i += 2) {
        const ax = vertexBuffer[i - 2] * scale + left;
        const ay = top - vertexBuffer[i - 1] * scale;
        const bx = vertexBuffer[i] * scale + left;
        const by = top - vertexBuffer[i + 1] * scale;
        work +=
          Math.abs(bx - ax) >= Math.abs(by - ay)
            ? this.#drawLine(ax, ay, bx, by, this.width, this.height, 1, this.width, pixel, radius, cap)
            : this.#drawLine(ay, ax, by, bx, this.height, this.width, this.width, 1, pixel, radius, cap);
      }
    }
    return index;
  }

  #drawPoint(x, y, pixel, coverage) {
    if (x < 0 || y < 0 || x >= this.width || y >= this.height) return;
    const offset = y * this.width + x;
    this.pixels[offset] = blendPixels(this.pixels[offset], pixel, Math.min(coverage, 1));
  }

  /** Iterate over the major axis u, blending the pixels along v by their coverage. Return the work done. */
  #drawLine(u0, v0, u1, v1, uSize, vSize, uStride, vStride, pixel, radius, cap) {
    const { pixels } = this;
    const slope = (v1 - v0) / (u1 - u0) || 0;
    const halfWidth = radius * Math.sqrt(1 + slope * slope);
    const start = Math.min(uSize, Math.max(0, Math.ceil(Math.min(u0, u1) - cap - 0.5))) | 0;
    const end = Math.max(0, Math.min(uSize, Math.ceil(Math.max(u0, u1) + cap - 0.5))) | 0;
    for (let u = start, centre = v0 + (start + 0.5 - u0) * slope; u < end; u++, centre += slope) {
      const low = Math.max(centre - halfWidth, 0);
      const high = Math.min(centre + halfWidth, vSize);
      if (low >= high) continue;
      for (let v = low | 0, offset = u * uStride + v * vStride; v < high; v++, offset += vStride) {
        pixels[offset] = blendPixels(pixels[offset], pixel, (high < v + 1 ? high : v + 1) - (low > v ? low : v));
      }
    }
    return 4 + end - start;
  }
}

function blendPixels(destination, source, coverage) {
  const alpha = (coverage * 256) | 0;
  const inverseAlpha = 256 - alpha;
  const redBlue = (Math.imul(source & 0xff00ff, alpha) + Math.imul(destination & 0xff00ff, inverseAlpha)) >>> 8;
  const green = ((source & 0xff00) * alpha + (destination & 0xff00) * inverseAlpha) >>> 8;
  return (0xff << 24) | (redBlue & 0xff00ff) | (green & 0xff00);
}
