// Stroke geometry in the layout of core/geometry/strokes.py: polyline vertices, or the points c, c + u and c + v of a
// conic with a non-zero sweep.

const MAX_CHORDS = 512;
const BOUNDS_TOLERANCE_MM = 0.5;

/** The strokes of a scene, with their bounding boxes in `bounds` (four values per row). */
export class Strokes {
  constructor({ points, offsets, sweep }) {
    Object.assign(this, { points, offsets, sweep, count: sweep.length });
    this.vertexBuffer = new Float64Array(2 * (MAX_CHORDS + 1));
    this.bounds = new points.constructor(4 * this.count);
    for (let row = 0; row < this.count; row++) this.#storeBounds(row);
  }

  /** Write the vertices of a stroke to `vertexBuffer` as x, y pairs, and return the number of values written. */
  flattenStroke(row, tolerance) {
    const { points } = this;
    const startIndex = 2 * this.offsets[row];
    const sweep = this.sweep[row];
    if (!sweep) {
      const length = 2 * this.offsets[row + 1] - startIndex;
      if (length > this.vertexBuffer.length) this.vertexBuffer = new Float64Array(length);
      for (let i = 0; i < length; i++) this.vertexBuffer[i] = points[startIndex + i];
      return length;
    }
    const x = points[startIndex];
    const y = points[startIndex + 1];
    const ux = points[startIndex + 2] - x;
    const uy = points[startIndex + 3] - y;
    const vx = points[startIndex + 4] - x;
    const vy = points[startIndex + 5] - y;
    const radius = Math.sqrt(Math.max(ux * ux + uy * uy, vx * vx + vy * vy));
    const chordCount = Math.min(MAX_CHORDS, Math.ceil(sweep * Math.max(0.6, Math.sqrt(radius / (8 * tolerance)))));
    const stepCos = Math.cos(sweep / chordCount);
    const stepSin = Math.sin(sweep / chordCount);
    for (let i = 0, cos = 1, sin = 0; i <= chordCount; i++) {
      this.vertexBuffer[2 * i] = x + ux * cos + vx * sin;
      this.vertexBuffer[2 * i + 1] = y + uy * cos + vy * sin;
      const next = cos * stepCos - sin * stepSin;
      sin = sin * stepCos + cos * stepSin;
      cos = next;
    }
    return 2 * (chordCount + 1);
  }

  #storeBounds(row) {
    const length = this.flattenStroke(row, BOUNDS_TOLERANCE_MM);
    const { vertexBuffer, bounds } = this;
    for (let axis = 0; axis < 2; axis++) {
      let low = Infinity;
      let high = -Infinity;
      for (let i = axis; i < length; i += 2) {
        if (vertexBuffer[i] < low) low = vertexBuffer[i];
        if (vertexBuffer[i] > high) high = vertexBuffer[i];
      }
      bounds[4 * row + axis] = low;
      bounds[4 * row + axis + 2] = high;
    }
  }

  /** Return the bounding box [x0, y0, x1, y1] of the strokes `rows`. */
  computeBounds(rows) {
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    for (const row of rows) {
      for (let axis = 0; axis < 2; axis++) {
        box[axis] = Math.min(box[axis], this.bounds[4 * row + axis]);
        box[axis + 2] = Math.max(box[axis + 2], this.bounds[4 * row + axis + 2]);
      }
    }
    return box;
  }

  /** Return the eligible strokes within `radius` of (x, y), nearest first. */
  findNearPoint(x, y, radius, isEligible) {
    const { bounds } = this;
    const matches = [];
    for (let row = 0, offset = 0; row < this.count; row++, offset += 4) {
      if (bounds[offset] > x + radius || bounds[offset + 2] < x - radius) continue;
      if (bounds[offset + 1] > y + radius || bounds[offset + 3] < y - radius || !isEligible(row)) continue;
      const length = this.flattenStroke(row, radius / 20);
      const distance = computePolylineDistance(x, y, this.vertexBuffer, length);
      if (distance <= radius) matches.push({ row, distance });
    }
    return matches.sort((a, b) => a.distance - b.distance).map(({ row }) => row);
  }

  /** Return the eligible strokes that lie entirely inside `polygon`, an array of [x, y] vertices. */
  findInsidePolygon(polygon, isEligible) {
    const { bounds } = this;
    const xs = polygon.map(([x]) => x);
    const ys = polygon.map(([, y]) => y);
    const [x0, y0, x1, y1] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    const matches = [];
    for (let row = 0, offset = 0; row < this.count; row++, offset += 4) {
      if (bounds[offset] < x0 || bounds[offset + 1] < y0 || bounds[offset + 2] > x1 || bounds[offset + 3] > y1)
        continue;
      if (!isEligible(row)) continue;
      const length = this.flattenStroke(row, (x1 - x0) / 200);
      let i = 0;
      while (i < length && polygonContains(xs, ys, this.vertexBuffer[i], this.vertexBuffer[i + 1])) i += 2;
      if (i === length) matches.push(row);
    }
    return matches;
  }
}

/** Return the distance from (x, y) to the polyline in the first `length` values of `vertexBuffer`. */
export function computePolylineDistance(x, y, vertexBuffer, length) {
  let minDistance = Infinity;
  for (let i = 2; i < length; i += 2) {
    const px = x - vertexBuffer[i - 2];
    const py = y - vertexBuffer[i - 1];
    const dx = vertexBuffer[i] - vertexBuffer[i - 2];
    const dy = vertexBuffer[i + 1] - vertexBuffer[i - 1];
    const projection = Math.max(0, Math.min(1, (px * dx + py * dy) / (dx * dx + dy * dy) || 0));
    minDistance = Math.min(minDistance, Math.hypot(px - projection * dx, py - projection * dy));
  }
  return minDistance;
}

/** Return whether (x, y) lies inside the ring with the vertex coordinates `xs` and `ys`. */
export function polygonContains(xs, ys, x, y) {
  let isInside = false;
  for (let i = 0, j = xs.length - 1; i < xs.length; j = i++) {
    const crosses = ys[i] > y !== ys[j] > y;
    if (crosses && x < xs[i] + ((xs[j] - xs[i]) * (y - ys[i])) / (ys[j] - ys[i])) isInside = !isInside;
  }
  return isInside;
}

/** An index from group, such as a symbol or layer, to stroke rows. Rows with a negative group are excluded. */
export class GroupIndex {
  constructor(groupByRow, groupCount) {
    this.count = groupCount;
    const starts = (this.starts = new Int32Array(groupCount + 1));
    for (let row = 0; row < groupByRow.length; row++) if (groupByRow[row] >= 0) starts[groupByRow[row] + 1]++;
    for (let group = 0; group < groupCount; group++) starts[group + 1] += starts[group];
    const next = starts.slice();
    const order = (this.order = new Int32Array(starts[groupCount]));
    for (let row = 0; row < groupByRow.length; row++) if (groupByRow[row] >= 0) order[next[groupByRow[row]]++] = row;
  }

  getSize(group) {
    return this.starts[group + 1] - this.starts[group];
  }

  getFirstRow(group) {
    return this.order[this.starts[group]];
  }

  getRows(group) {
    return this.order.subarray(this.starts[group], this.starts[group + 1]);
  }

  /** Return the eligible group with the smallest bounding box that contains (x, y), or -1. */
  findEnclosingGroup(strokes, x, y, isEligible) {
    const { bounds } = strokes;
    let bestGroup = -1;
    let minArea = Infinity;
    for (let group = 0; group < this.count; group++) {
      let sideMask = 0;
      for (let i = this.starts[group]; i < this.starts[group + 1]; i++) {
        const offset = 4 * this.order[i];
        sideMask |=
          (bounds[offset] <= x) |
          ((bounds[offset + 1] <= y) << 1) |
          ((bounds[offset + 2] >= x) << 2) |
          ((bounds[offset + 3] >= y) << 3);
      }
      if (sideMask !== 0b1111 || !isEligible(group)) continue;
      const [x0, y0, x1, y1] = strokes.computeBounds(this.getRows(group));
      if ((x1 - x0) * (y1 - y0) < minArea) [bestGroup, minArea] = [group, (x1 - x0) * (y1 - y0)];
    }
    return bestGroup;
  }
}
