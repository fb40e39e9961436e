// The canvas overlay of rooms and wall centrelines.

import { computePolylineDistance, polygonContains } from "planspot/geometry.js";
import { getCssVariable, isDark, mixColours, parseHexColour, toCssColour } from "planspot/theme.js";

const ROOM_COLOURS = ["#3d8bd9", "#3fae7a", "#e0a030", "#a070d0", "#e07080", "#30b0b8"];
const TINT_FRACTION = 0.14;
const MIN_LABEL_WIDTH_PIXELS = 46;
const MAX_LABEL_WIDTH_PIXELS = 200;
const LABEL_LINE_PIXELS = 20;
const HIT_RADIUS_PIXELS = 6;

/** Return a colour that all rooms of one name share. Unnamed rooms take the colours in turn. */
function getRoomColour({ id, name }) {
  if (!name) return ROOM_COLOURS[id % ROOM_COLOURS.length];
  const hash = [...name.toLowerCase().replace(/[\d\s]/g, "")].reduce((sum, letter) => sum + letter.codePointAt(0), 0);
  return ROOM_COLOURS[hash % ROOM_COLOURS.length];
}

function isOnCanvas([x0, y0, x1, y1], { width, height }, { scale, left, top }) {
  return x1 * scale + left > 0 && x0 * scale + left < width && top - y0 * scale > 0 && top - y1 * scale < height;
}

/** Start a path of `polylines`, each a flat array of x, y pairs in scene coordinates. */
function tracePolylines(context, polylines, { scale, left, top }) {
  context.beginPath();
  for (const points of polylines) {
    context.moveTo(points[0] * scale + left, top - points[1] * scale);
    for (let i = 2; i < points.length; i += 2) context.lineTo(points[i] * scale + left, top - points[i + 1] * scale);
  }
}

/** Draws `rooms` of { id, name, box, rings, anchor } and `walls` of { box, points, isExterior }, in scene coordinates. */
export class BuildingOverlay {
  showsRooms = true;
  showsWalls = false;
  /** Selected rooms and walls are drawn even while the others are hidden. */
  selectedRooms = [];
  selectedWalls = [];

  /** @param {Function} getRoomLines Returns a room's name, which may be truncated or empty, and its area as text. */
  constructor(rooms, walls, getRoomLines) {
    Object.assign(this, { rooms, walls, getRoomLines });
    this.colourByRoom = new Map(rooms.map((room) => [room, getRoomColour(room)]));
  }

  drawShapes(context, transform) {
    const isVisible = ({ box }) => isOnCanvas(box, context.canvas, transform);
    const strokePolylines = (polylines, variableName, width) => {
      tracePolylines(context, polylines, transform);
      Object.assign(context, { strokeStyle: getCssVariable(variableName), lineWidth: width * transform.pixelRatio });
      context.stroke();
    };
    const strokeWalls = (walls, variableName, width) =>
      strokePolylines(
        walls.filter(isVisible).map((wall) => wall.points),
        variableName,
        width,
      );

    context.save();
    // These modes tint the background, and leave the strokes in their own colours.
    context.globalCompositeOperation = isDark() ? "lighten" : "darken";
    const background = parseHexColour(getCssVariable("canvas-background"));
    const fillRoom = (room, colour) => {
      tracePolylines(context, room.rings, transform);
      context.fillStyle = colour;
      context.fill("evenodd");
    };
    for (const room of this.showsRooms ? this.rooms.filter(isVisible) : []) {
      if (this.selectedRooms.includes(room)) continue;
      fillRoom(room, toCssColour(mixColours(background, parseHexColour(this.colourByRoom.get(room)), TINT_FRACTION)));
    }
    for (const room of this.selectedRooms) fillRoom(room, getCssVariable("selected-room"));
    Object.assign(context, { lineCap: "square", lineJoin: "bevel" });
    strokeWalls(this.selectedWalls, "highlight", 9);
    context.globalCompositeOperation = "source-over";
    strokePolylines(
      this.selectedRooms.flatMap((room) => room.rings),
      "accent",
      2,
    );
    const walls = this.showsWalls ? this.walls : this.selectedWalls;
    strokeWalls(
      walls.filter((wall) => !wall.isExterior),
      "interior-wall",
      2,
    );
    strokeWalls(
      walls.filter((wall) => wall.isExterior),
      "exterior-wall",
      2,
    );
    context.restore();
  }

  drawLabels(layout, transform) {
    const { scale, left, top, pixelRatio } = transform;
    const colour = getCssVariable("text");
    for (const room of this.showsRooms ? this.rooms : this.selectedRooms) {
      const [x0, y0, x1, y1] = room.box;
      const maxWidth = Math.min((x1 - x0) * scale, MAX_LABEL_WIDTH_PIXELS * pixelRatio);
      const lineCount = Math.floor(((y1 - y0) * scale) / (LABEL_LINE_PIXELS * pixelRatio));
      if (maxWidth < MIN_LABEL_WIDTH_PIXELS * pixelRatio || !lineCount) continue;
      if (!isOnCanvas(room.box, layout.context.canvas, transform)) continue;
      const [x, y] = room.anchor;
      const [name, area] = this.getRoomLines(room);
      const lines = [name, layout.measureLabel(area) <= maxWidth && area].filter(Boolean).slice(0, lineCount);
      if (lines.length) layout.drawLabel(lines, x * scale + left, top - y * scale, { colour, maxWidth });
    }
  }

  /** Return the shown room that contains the scene point (x, y), or undefined. */
  findRoomAt(x, y) {
    const getAxis = (ring, axis) => ring.filter((_, index) => index % 2 === axis);
    const ringContains = (ring) => polygonContains(getAxis(ring, 0), getAxis(ring, 1), x, y);
    const roomContains = ({ box, rings: [exterior, ...holes] }) =>
      x > box[0] && x < box[2] && y > box[1] && y < box[3] && ringContains(exterior) && !holes.some(ringContains);
    return this.showsRooms ? this.rooms.find(roomContains) : undefined;
  }

  /** Return the shown wall whose centreline is nearest to the scene point (x, y), within the hit radius. */
  findWallAt(x, y, scale) {
    let minDistance = HIT_RADIUS_PIXELS / scale;
    let nearestWall;
    for (const wall of this.showsWalls ? this.walls : this.selectedWalls) {
      const distance = computePolylineDistance(x, y, wall.points, wall.points.length);
      if (distance < minDistance) [nearestWall, minDistance] = [wall, distance];
    }
    return nearestWall;
  }
}
