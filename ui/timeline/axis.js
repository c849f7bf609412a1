// The stretch of time that is in sight. The URL has it as `tz`.

import { ALL_TIME, formatRange, lengthOf, parseRange, within } from '../data/offsets.js';
import * as state from '../state.js';

/** @typedef {import('../data/offsets.js').Range} Range */

const RESTING_MILLISECONDS = 150;
const SHORTEST_NANOS = 1000;
const MARGIN = 0.05;

export class Axis {
  /** @type {Range} */
  extent = { from: 0, until: 1 };
  window = this.extent;
  #plot;
  #onMove;
  #timer = 0;

  /**
   * @param {HTMLElement} plot It is as wide as the window.
   * @param {() => void} onMove
   */
  constructor(plot, onMove) {
    this.#plot = plot;
    this.#onMove = onMove;
    addEventListener('popstate', () => this.#forgetMove());
  }

  /** @param {Range} extent */
  show(extent) {
    this.extent = extent;
    if (this.#timer) return;
    const wanted = within(parseRange(state.get('tz')) ?? ALL_TIME, extent);
    this.window = lengthOf(wanted) > 0 ? wanted : extent;
  }

  get width() {
    return this.#plot.clientWidth;
  }

  /** A power of ten that is less than a pixel's time. */
  get precision() {
    return Math.max(10 ** Math.floor(Math.log10(lengthOf(this.window) / this.width)), 1);
  }

  get isZoomed() {
    return lengthOf(this.window) < lengthOf(this.extent);
  }

  /**
   * From 0 at the left edge to 1 at the right.
   * @param {number} time
   */
  shareOf(time) {
    return (time - this.window.from) / lengthOf(this.window);
  }

  /** @param {number} time */
  screenXOf(time) {
    return this.#plot.getBoundingClientRect().left + this.shareOf(time) * this.width;
  }

  /** @param {number} x On the screen. */
  timeAt(x) {
    const share = (x - this.#plot.getBoundingClientRect().left) / this.width;
    return this.window.from + share * lengthOf(this.window);
  }

  /** @param {number} time */
  isInSight(time) {
    return this.window.from <= time && time <= this.window.until;
  }

  /**
   * @param {number} factor Above 1 zooms in.
   * @param {number} fixed The time that stays where it is.
   */
  zoom(factor, fixed = (this.window.from + this.window.until) / 2) {
    const length = Math.max(lengthOf(this.window) / factor, SHORTEST_NANOS);
    this.#move(fixed - this.shareOf(fixed) * length, length);
  }

  /** @param {number} share Of the window. */
  pan(share) {
    this.#move(this.window.from + share * lengthOf(this.window), lengthOf(this.window));
  }

  /** @param {number} time */
  centre(time) {
    this.pan(this.shareOf(time) - 0.5);
  }

  /**
   * Unlike the small moves above, this is a step for Back.
   * @param {Range} range
   */
  zoomTo(range) {
    this.#forgetMove();
    const length = Math.max(lengthOf(range), SHORTEST_NANOS);
    const margin = length * MARGIN;
    this.#fit(range.from - margin, length + 2 * margin);
    state.set(this.#changes());
  }

  /** @type {(from: number, length: number) => void} */
  #fit = (from, length) => {
    const start = Math.max(Math.min(from, this.extent.until - length), this.extent.from);
    this.window = within({ from: start, until: start + length }, this.extent);
  };

  /** @type {(from: number, length: number) => void} */
  #move = (from, length) => {
    this.#fit(from, length);
    this.#onMove();
    this.#forgetMove();
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      state.set(this.#changes(), { isMinor: true });
    }, RESTING_MILLISECONDS);
  };

  #forgetMove() {
    clearTimeout(this.#timer);
    this.#timer = 0;
  }

  #changes() {
    return { tz: this.isZoomed ? formatRange(this.window, this.extent, this.precision) : '' };
  }
}
