// A store's totals over time, as bars. A drag across them picks a range of whole bars.

import { classes, fill, h } from '../dom.js';
import { formatCount, formatValue } from '../format.js';
import * as state from '../state.js';

/** @typedef {[from: number | null, until: number | null]} Range In milliseconds; null is open. */
/** @typedef {Range | 'latest'} When */

/**
 * @typedef {object} Totals
 * @property {number} from
 * @property {number} step
 * @property {[total: number, profiles: number][]} buckets
 * @property {import('../data/types.js').Units} units
 * @property {string} problem Why there are no buckets.
 * @property {string} windowProblem Why the chart shows all time.
 * @property {boolean} isAverage
 * @property {When} range
 * @property {When} [baserange]
 */

const DAY = 24 * 3600e3;
const MAX_TICKS = 9;
const TICK_PIXELS = 120;
const TICK_SPACINGS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1e3),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60e3),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3600e3),
];

/**
 * What turns UTC into the reader's time.
 * @param {number} time
 */
const zoneOffset = (time) => -new Date(time).getTimezoneOffset() * 60e3;

/**
 * RFC 3339 in the reader's time zone, which is also that of the chart.
 * @param {number} time
 */
function formatTime(time) {
  const offset = zoneOffset(time);
  const local = new Date(time + offset).toISOString().replace(/(\.000)?Z$/, '');
  const zone = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return local + (offset === 0 ? 'Z' : (offset < 0 ? '-' : '+') + zone);
}

/** @param {When} range */
export function formatRange(range) {
  if (range === 'latest') return range;
  return range.map((end) => (end === null ? '' : formatTime(end))).join('..');
}

/** @param {string} text With the times in UTC that the server writes. */
export function localTimes(text) {
  return text.replace(/\d{4}-[\d-]+T[\d:]+(\.\d+)?Z/g, (time) => formatTime(Date.parse(time)));
}

/**
 * What follows the @ of a query, in the reader's time zone and without its date the second time.
 * @param {string} text
 */
export function localRange(text) {
  if (text === '..') return 'all time';
  return localTimes(text).replace(/^([\d-]+T)(.*\.\.)\1/, '$1$2');
}

/**
 * No finer than the step.
 * @param {number} time
 * @param {number} step
 * @param {boolean} hasDate
 */
function formatTick(time, step, hasDate) {
  return new Date(time).toLocaleString('en-US', {
    ...(hasDate && { month: 'short', day: 'numeric' }),
    ...(step < DAY && { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' }),
    ...(step < 60e3 && { second: '2-digit' }),
  });
}

/**
 * Labels at round times of the reader's clock. The end is left free for the last one's text.
 * @param {number} from
 * @param {number} length
 */
function renderTicks(from, length) {
  const least = length / Math.min(MAX_TICKS, innerWidth / TICK_PIXELS);
  const spacing = TICK_SPACINGS.find((choice) => choice >= least) ?? Math.ceil(least / DAY) * DAY;
  /** @type {HTMLElement[]} */
  const ticks = [];
  let local = Math.ceil((from + zoneOffset(from)) / spacing) * spacing;
  for (; ; local += spacing) {
    const time = local - zoneOffset(local - zoneOffset(from));
    const at = (time - from) / length;
    if (!(at < 0.92)) return ticks;
    const hasDate = ticks.length === 0 || length > DAY;
    ticks.push(h('span', { '--at': at }, formatTick(time, spacing, hasDate)));
  }
}

export class Chart {
  #bars = h('div', 'chart-bars');
  #axis = h('div', 'chart-axis');
  #reading = h('div', 'chart-reading');
  /** @type {Totals | null} */
  #totals = null;
  element = h('div', 'chart', this.#reading, this.#bars, this.#axis);

  /** @param {(press: PointerEvent) => 'range' | 'baserange'} rangeFor Which one a drag picks. */
  constructor(rangeFor) {
    this.#bars.addEventListener(
      'pointerdown',
      (press) => press.button === 0 && this.#drag(press, rangeFor(press)),
    );
    this.#bars.addEventListener('pointermove', (event) => this.#read(this.#bucketAt(event)));
    this.#bars.addEventListener('pointerleave', () => this.#read(null));
  }

  /** @param {Totals} totals */
  show(totals) {
    this.#totals = totals;
    fill(this.#axis, ...renderTicks(totals.from, totals.buckets.length * totals.step));
    this.#drawBars(totals);
    this.#read(null);
  }

  get #highest() {
    return Math.max(0, ...(this.#totals?.buckets ?? []).map(([total]) => total));
  }

  /** @param {Totals} totals */
  #drawBars({ from, step, buckets, range, baserange }) {
    /** @type {(wanted: When | undefined, start: number) => boolean} */
    const touches = (wanted, start) =>
      wanted === 'latest'
        ? start === from + (buckets.length - 1) * step
        : wanted !== undefined &&
          (wanted[0] ?? -Infinity) < start + step &&
          start < (wanted[1] ?? Infinity);
    const highest = this.#highest || 1;
    fill(
      this.#bars,
      ...buckets.map(([total, profiles], i) =>
        h('i', {
          class: classes(
            touches(range, from + i * step) && 'in-range',
            touches(baserange, from + i * step) && 'in-base',
          ),
          '--height': profiles ? Math.max(total / highest, 0.02) : 0,
        }),
      ),
    );
  }

  /** @param {number | null} index Of the bucket to describe; without one it gives the scale. */
  #read(index) {
    if (!this.#totals) return;
    const { from, step, buckets, problem, windowProblem, isAverage } = this.#totals;
    if (buckets.length === 0) {
      this.#reading.textContent = problem || 'No stored profile matches';
    } else if (index === null) {
      const scale = `${isAverage ? 'Averages' : 'Totals'} over time; the highest bar is ${formatValue(this.#highest, this.#totals)}`;
      this.#reading.textContent = windowProblem ? `window: ${windowProblem}. ${scale}` : scale;
    } else {
      const [start, [total, profiles]] = [from + index * step, buckets[index]];
      const times = `${formatTick(start, step, true)} to ${formatTick(start + step, step, step >= DAY)}`;
      const source = isAverage
        ? `on average, from ${formatCount(profiles, 'snapshot')}`
        : `in ${formatCount(profiles, 'profile')}`;
      this.#reading.textContent = `${times}: ${formatValue(total, this.#totals)} ${source}`;
    }
  }

  /** @param {PointerEvent} event */
  #bucketAt({ x }) {
    const { left, width } = this.#bars.getBoundingClientRect();
    const count = this.#totals?.buckets.length ?? 0;
    return Math.max(0, Math.min(Math.floor(((x - left) / width) * count), count - 1));
  }

  /**
   * @param {PointerEvent} press
   * @param {'range' | 'baserange'} parameter
   */
  #drag(press, parameter) {
    const totals = this.#totals;
    if (!totals?.buckets.length) return;
    /** @type {(event: PointerEvent) => Range} */
    const rangeTo = (event) => {
      const ends = [this.#bucketAt(press), this.#bucketAt(event)];
      return [
        totals.from + Math.min(...ends) * totals.step,
        totals.from + (Math.max(...ends) + 1) * totals.step,
      ];
    };
    this.#bars.setPointerCapture(press.pointerId);
    this.#bars.onpointermove = (event) =>
      this.#drawBars({ ...totals, [parameter]: rangeTo(event) });
    this.#bars.onpointerup = (event) => state.set({ [parameter]: formatRange(rangeTo(event)) });
    this.#bars.onlostpointercapture = () => {
      this.#bars.onpointermove = this.#bars.onpointerup = null;
    };
  }
}
