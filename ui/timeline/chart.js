// The flame chart of one thread: its calls from left to right, each above those that it makes.

import { formatOffset, lengthOf, within } from '../data/offsets.js';
import { IDLE, WAITING } from '../data/times.js';
import { h, handleKey } from '../dom.js';
import { fitText, paintByColour, ROW_HEIGHT } from '../flame/paint.js';
import { hideTooltip, showDetails } from '../flame/tooltip.js';
import { shortNames } from '../names.js';
import { openFunctionMenu } from '../widgets/function_menu.js';
import { eachRun, measure } from './activity.js';
import { Calls } from './calls.js';
import { describeCall, describeMoment, formatTime } from './details.js';
import { Sheet } from './sheet.js';

/** @typedef {import('./calls.js').Call} Call */
/** @typedef {import('../views/timeline.js').Scene} Scene */
/** @typedef {{call: Call, x: number, y: number, width: number}} Box */

const PADDING = 4;
const MIN_LABELLED_WIDTH = 26;
const HEIGHT = ROW_HEIGHT - 1;

/** @type {(a: Call | null, b: Call | null) => boolean} */
const isSame = (a, b) => a?.depth === b?.depth && a?.place === b?.place;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {import('../flame/colours.js').Palette} palette
 */
function paintLabel(pen, { call, x, y, width }, palette) {
  const room = width - 2 * PADDING;
  const label = fitText(pen, shortNames(call.func), room);
  pen.fillStyle = palette.isFaded(call.func) ? palette.muted : palette.text;
  pen.fillText(label, x + PADDING, y + ROW_HEIGHT / 2);
  const time = formatTime(lengthOf(call));
  const timeWidth = pen.measureText(time).width;
  if (pen.measureText(label).width + timeWidth + 4 * PADDING > room) return;
  pen.globalAlpha = 0.7;
  pen.fillText(time, x + PADDING + room - timeWidth, y + ROW_HEIGHT / 2);
  pen.globalAlpha = 1;
}

export class Chart {
  #sheet;
  #axis;
  #setRange;
  #outline = h('div', { class: 'call-outline', hidden: true });
  /** @type {Scene | null} */
  #scene = null;
  /** @type {Calls | null} */
  #calls = null;
  /** @type {import('../data/times.js').Track | undefined} */
  #track;
  /** @type {Call | null} */
  #current = null;

  /**
   * @param {import('./axis.js').Axis} axis
   * @param {(range: import('../data/offsets.js').Range) => void} setRange
   */
  constructor(axis, setRange) {
    this.#axis = axis;
    this.#setRange = setRange;
    /** @param {MouseEvent} event */
    const callUnder = ({ x, y, buttons, type }) =>
      (type !== 'mousemove' || !buttons) && axis.isInSight(axis.timeAt(x))
        ? (this.#calls?.at(this.#sheet.rowAt(y), axis.timeAt(x)) ?? null)
        : null;
    this.#sheet = new Sheet(
      ROW_HEIGHT,
      {
        class: 'calls',
        role: 'application',
        'aria-label': 'Flame chart',
        onscroll: () => this.paint(),
        onmousemove: (event) => this.#point(callUnder(event), event),
        onmouseleave: () => this.#point(null),
        onblur: () => this.#point(null),
        onclick: (event) => this.#zoom(callUnder(event)),
        oncontextmenu: (event) => this.#openMenu(callUnder(event), event) && event.preventDefault(),
        onkeydown: (event) => this.#onKey(event),
      },
      this.#outline,
    );
    this.element = this.#sheet.element;
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    const { timeline } = scene.recording;
    const track = timeline.tracks[scene.track];
    if (track !== this.#track) {
      this.#calls = track && !track.isCrowd ? new Calls(timeline, track) : null;
      if (this.#current) this.#point(null);
    }
    this.#track = track;
    this.#sheet.setRows(this.#calls?.depth ?? 0);
  }

  paint() {
    const scene = this.#scene;
    if (!scene || !this.#axis.width) return;
    const { pen, rows } = this.#sheet.begin(this.#axis.width);
    const boxes = rows.flatMap(({ row, top }) => this.#boxesOf(row, top));
    paintByColour(
      pen,
      boxes,
      ({ call }) => scene.palette.fillFunction(call.func),
      ({ x, y, width }) => pen.fillRect(x, y, width, HEIGHT),
    );
    if (this.#calls) this.#paleWaits(pen, scene);
    for (const box of boxes)
      if (box.width >= MIN_LABELLED_WIDTH) paintLabel(pen, box, scene.palette);
    this.#placeOutline();
  }

  /**
   * Of the calls that share a pixel, the first stands for all.
   * @param {number} depth
   * @param {number} y
   */
  #boxesOf(depth, y) {
    const { window, width } = this.#axis;
    const pixel = lengthOf(window) / width;
    /** @type {Box[]} */
    const boxes = [];
    for (let at = 0; at < width;) {
      const call = this.#calls?.after(depth, window.from + (at + 0.5) * pixel);
      if (!call || call.from >= window.until) break;
      const x = Math.max(Math.round((call.from - window.from) / pixel), at);
      at = Math.max(Math.min(Math.round((call.until - window.from) / pixel), width), x + 1);
      boxes.push({ call, x, y, width: at - x - (at - x > 2 ? 1 : 0) });
    }
    return boxes;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   */
  #paleWaits(pen, { recording, track, colours }) {
    const { window, width } = this.#axis;
    const { sums, step } = measure(recording, [track], window, width);
    pen.fillStyle = colours.surface;
    eachRun(
      width,
      (i) => Math.round(Math.min((sums[WAITING][i] + sums[IDLE][i]) / step, 1) * 4),
      (x, length, level) => {
        pen.globalAlpha = 0.11 * level;
        pen.fillRect(x, 0, length, this.element.clientHeight);
      },
    );
    pen.globalAlpha = 1;
  }

  #placeOutline() {
    const call = this.#current;
    this.#outline.hidden = !call;
    if (!call) return;
    const { from, until } = within(call, this.#axis.window);
    const [left, right] = [from, until].map((time) => this.#axis.shareOf(time) * this.#axis.width);
    Object.assign(this.#outline.style, {
      left: `${left}px`,
      width: `${right - left}px`,
      top: `${call.depth * ROW_HEIGHT}px`,
    });
  }

  /** @param {Call} call */
  #pointOf({ from, depth }) {
    const x = this.#axis.screenXOf(Math.max(from, this.#axis.window.from));
    return { x, y: this.#sheet.screenYOf(depth) };
  }

  /**
   * @param {Call | null} call
   * @param {MouseEvent} [event]
   */
  #point(call, event) {
    if (!isSame(call, this.#current)) {
      this.#current = call;
      this.#placeOutline();
    }
    if (!call || !this.#scene) return hideTooltip();
    const { timeline } = this.#scene.recording;
    const time = event ? this.#axis.timeAt(event.x) : call.from;
    const moment = formatOffset(time, this.#axis.precision);
    showDetails(
      event ?? this.#pointOf(call),
      ...describeCall(call, timeline),
      describeMoment(timeline, this.#calls?.sampleAt(time), moment, false),
      h('div', 'hint', 'Click to zoom · right-click for more'),
    );
  }

  /** @param {Call | null} call */
  #zoom(call) {
    if (call) this.#axis.zoomTo(call);
  }

  /**
   * @param {Call | null} call
   * @param {{x: number, y: number}} point
   */
  #openMenu(call, point) {
    if (!call) return false;
    hideTooltip();
    const label = 'Set the range to this call';
    const own = this.#scene?.canCut ? [{ label, action: () => this.#setRange(call) }, ''] : [];
    openFunctionMenu(point, call.func, own);
    return true;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const calls = this.#calls;
    const call = this.#current ?? calls?.after(0, this.#axis.window.from);
    if (!calls || !call) return;
    /** @param {Call | null} next */
    const moveTo = (next) => () => {
      const target = (this.#current && next) || call;
      const isInSight = lengthOf(within(target, this.#axis.window)) > 0;
      if (!isInSight) this.#axis.centre(target.from);
      this.#sheet.reveal(target.depth);
      this.#point(target);
    };
    const start = Math.max(call.from, this.#axis.window.from);
    const callee = calls.after(call.depth + 1, start);
    handleKey(event, {
      ArrowUp: moveTo(calls.at(call.depth - 1, call.from)),
      ArrowDown: moveTo(callee && callee.from < call.until ? callee : null),
      ArrowLeft: moveTo(calls.get(call.depth, call.place - 1)),
      ArrowRight: moveTo(calls.get(call.depth, call.place + 1)),
      Enter: () => this.#zoom(call),
      m: () => this.#openMenu(call, this.#pointOf(call)),
      r: this.#current ? () => this.#setRange(call) : undefined,
    });
  }
}
