// Draws the rows of a flame graph that are in sight.

import { describeThin, formatChange } from '../format.js';
import { shortNames } from '../names.js';

/** @typedef {import('./layout.js').Spot} Spot */

export const ROW_HEIGHT = 20;
const PADDING = 4;
const MIN_LABELLED_WIDTH = 26;
const MIN_MARKED_WIDTH = 10;

/**
 * @typedef {object} Scene
 * @property {Spot[][]} rows Those in sight.
 * @property {(row: number) => number} topOf
 * @property {{left: number, right: number}} window The part of the layout that fills the canvas.
 * @property {import('./colours.js').Palette} palette
 * @property {import('../data/types.js').Summary} summary
 * @property {string} doubt The tree's.
 * @property {Spot | null} current
 */

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * The first name that fits, or else as much of the last as does.
 * @param {CanvasRenderingContext2D} pen
 * @param {string[]} names
 * @param {number} room
 */
export function fitText(pen, names, room) {
  const fitting = names.find((name) => name.length < room && pen.measureText(name).width <= room);
  if (fitting !== undefined) return fitting;
  const name = (names.at(-1) ?? '').slice(0, room / 3);
  let length = Math.ceil((name.length * room) / pen.measureText(name).width);
  while (length > 1 && pen.measureText(`${name.slice(0, length)}…`).width > room) length--;
  return length > 1 ? `${name.slice(0, length)}…` : '';
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Spot} spot
 * @param {Box} box
 * @param {Scene} scene
 */
function paintLabel(pen, { func, frame, isThin }, box, { palette, summary, doubt }) {
  const room = box.width - 2 * PADDING;
  const middle = box.y + box.height / 2 + 0.5;
  const thinNames = isThin && frame ? [describeThin(frame, doubt), ''] : null;
  const label = fitText(pen, thinNames ?? (func ? shortNames(func) : ['all']), room);
  pen.fillStyle = !frame || isThin || palette.isFaded(func) ? palette.muted : palette.text;
  pen.fillText(label, box.x + PADDING, middle);
  if (!frame || isThin || room < 140) return;

  const value = (doubt && frame.parent ? `${doubt} ` : '') + formatChange(frame.value, summary);
  const valueWidth = pen.measureText(value).width;
  if (pen.measureText(label).width + valueWidth + 6 * PADDING > room) return;
  pen.globalAlpha = 0.7;
  pen.fillText(value, box.x + PADDING + room - valueWidth, middle);
  pen.globalAlpha = 1;
}

/**
 * A clipped corner marks a call that was inlined.
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 */
function paintCorner(pen, { x, y }) {
  pen.globalAlpha = 0.55;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x + 5, y);
  pen.lineTo(x, y + 5);
  pen.fill();
  pen.globalAlpha = 1;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 */
function paintStripes(pen, { x, y, width, height }) {
  for (let at = 0; at < width; at += 3) pen.fillRect(x + at, y, Math.min(2, width - at), height);
}

/**
 * A change of colour costs more than a rectangle, so each colour is set only once.
 * @template T
 * @param {CanvasRenderingContext2D} pen
 * @param {T[]} boxes
 * @param {(box: T) => string} colourOf
 * @param {(box: T) => void} draw
 */
export function paintByColour(pen, boxes, colourOf, draw) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const box of boxes) {
    const colour = colourOf(box);
    if (!groups.get(colour)?.push(box)) groups.set(colour, [box]);
  }
  for (const [colour, group] of groups) {
    pen.fillStyle = colour;
    group.forEach(draw);
  }
}

/**
 * Sizes a canvas and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number}} size In CSS pixels, as the pen counts.
 */
export function penFor(canvas, size) {
  const density = devicePixelRatio;
  const [width, height] = [Math.round(size.width * density), Math.round(size.height * density)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.style.width = `${canvas.width / density}px`;
  canvas.style.height = `${canvas.height / density}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.clearRect(0, 0, size.width + 1, size.height + 1);
  pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = 'middle';
  return pen;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number}} size In CSS pixels.
 * @param {Scene} scene
 */
export function paint(canvas, size, scene) {
  const { palette, window, current } = scene;
  const density = devicePixelRatio;
  const pen = penFor(canvas, size);

  // Edges fall on the screen's own pixels, or they would blur.
  /** @param {number} length */
  const snap = (length) => Math.round(length * density) / density;
  /** @param {number} at */
  const xOf = (at) =>
    snap(Math.min(Math.max((at - window.left) / (window.right - window.left), 0), 1) * size.width);

  /** @type {(Box & {spot: Spot})[]} */
  const boxes = [];
  const height = snap(ROW_HEIGHT - 1);
  for (const row of scene.rows) {
    for (const spot of row) {
      const x = spot.frame ? xOf(spot.left) : 0;
      const width = (spot.frame ? xOf(spot.right) : size.width) - x;
      const y = snap(scene.topOf(spot.row));
      if (width) boxes.push({ spot, x, y, width: width - (width > 2 ? snap(1) : 0), height });
    }
  }
  paintByColour(
    pen,
    boxes,
    ({ spot: { func, frame, isThin } }) =>
      !frame ? palette.fillAbove(func) : isThin ? palette.fillThin(frame) : palette.fill(frame),
    (box) =>
      box.spot.isThin ? paintStripes(pen, box) : pen.fillRect(box.x, box.y, box.width, height),
  );

  pen.fillStyle = palette.text;
  for (const box of boxes)
    if (box.width >= MIN_MARKED_WIDTH && box.spot.frame?.isInlined && !box.spot.isThin)
      paintCorner(pen, box);
  for (const box of boxes)
    if (box.width >= MIN_LABELLED_WIDTH) paintLabel(pen, box.spot, box, scene);

  pen.strokeStyle = palette.accent;
  for (const { spot, x, y, width } of current ? boxes : []) {
    if (spot !== current && !(spot.func && spot.func === current?.func)) continue;
    pen.lineWidth = spot === current ? 2 : 1;
    const inset = pen.lineWidth / 2;
    pen.strokeRect(x + inset, y + inset, width - 2 * inset, height - 2 * inset);
  }
}
