// The timeline: lanes of threads, the flame chart of one, and the range that all other views show.

import { formatOffset, formatRange, lengthOf, parseRange, within } from '../data/offsets.js';
import { IDLE, WAITING } from '../data/times.js';
import { h, handleKey, refill } from '../dom.js';
import { createPalette } from '../flame/colours.js';
import { formatCount } from '../format.js';
import { setOptions, valueOf } from '../options.js';
import * as state from '../state.js';
import { coloursOf } from '../timeline/activity.js';
import { Axis } from '../timeline/axis.js';
import { Chart } from '../timeline/chart.js';
import {
  chooseTrack,
  chosenLanes,
  createLaneFilter,
  describeTrack,
  laneSwitches,
} from '../timeline/choices.js';
import { formatTime } from '../timeline/details.js';
import { listenForDrags, listenForWheel } from '../timeline/gestures.js';
import { Lanes } from '../timeline/lanes.js';
import { createOverview, fillTicks, placeBand } from '../timeline/ruler.js';

/** @typedef {import('../data/offsets.js').Range} Range */
/** @typedef {import('../data/times.js').Lane} Lane */
/** @typedef {import('../data/times.js').Timeline} Timeline */
/** @typedef {import('../data/types.js').Search} Search */
/** @typedef {import('../timeline/gestures.js').Side} Side */

/**
 * @typedef {object} Scene
 * @property {import('../timeline/activity.js').Recording} recording
 * @property {import('../data/types.js').Summary} summary
 * @property {Lane[]} lanes
 * @property {Lane | undefined} lane The chosen one.
 * @property {number} track Its thread whose calls are charted.
 * @property {Range | null} range
 * @property {Range | null} base
 * @property {Range} counted The range, or else all time.
 * @property {boolean} canCut
 * @property {Record<string, string>} colours
 * @property {import('../flame/colours.js').Palette} palette
 */

const OPTIONS = { range: 'time_range', base: 'base_time_range' };
const ZOOM_STEP = 2;

/**
 * A range can be given in times of day. Then only the server knows its offsets.
 * @param {Side} side
 * @param {string} coverage
 * @param {Range} extent
 */
function rangeOf(side, coverage, extent) {
  const text = valueOf(OPTIONS[side]);
  const range = text ? (parseRange(text) ?? parseRange(coverage)) : null;
  return range && within(range, extent);
}

/** @param {Scene} scene */
function legend({ recording: { timeline, found }, canCut }) {
  /** @type {(kind: string, text: string) => HTMLElement} */
  const entry = (kind, text) => h('span', 'key', h('i', `swatch ${kind}`), text);
  const drag = canCut ? 'Drag to set the range' : 'Drag to zoom';
  return [
    entry('running', 'running'),
    timeline.states.includes(WAITING) && entry('waiting', 'waiting; its calls are pale'),
    timeline.states.includes(IDLE) && entry('idle', 'idle'),
    found && entry('found', 'matches the search'),
    h('span', {}, `Times are exact to about ${formatTime(timeline.resolution)}`),
    h(
      'span',
      'hints',
      `${drag}${state.isStandalone ? '' : ', with Shift a base'} · Ctrl and the wheel zoom`,
    ),
  ];
}

/**
 * @param {string} label
 * @param {string} title
 * @param {() => void} onclick
 */
const button = (label, title, onclick) =>
  h('button', { class: 'button', name: label, title, onclick }, label);

class TimelineView {
  #backend;
  /** @type {Scene | null} */
  #scene = null;
  /** @type {Search | null} */
  #search = null;
  #isPaintPending = false;
  #bands = { range: h('i', 'band range', h('span')), base: h('i', 'band base', h('span')) };
  #cursor = h('i', { class: 'cursor', hidden: true }, h('span'));
  #plot = h('div', 'plot', this.#bands.base, this.#bands.range, this.#cursor);
  #axis = new Axis(this.#plot, () => this.#schedulePaint());
  #overview = createOverview(this.#axis);
  #ticks = h('div', 'ticks');
  #heading = h('div', 'lanes-heading');
  #lanes = new Lanes(this.#axis, ({ busiest }) => {
    if (this.#scene) chooseTrack(this.#scene.recording.timeline, busiest);
  });
  #chart = new Chart(this.#axis, (range) => this.#setRange('range', range));
  #about = h('div', 'about-thread');
  #filter = createLaneFilter(() => this.#lanes.element.focus());
  #switches = h('div', 'controls');
  #actions = h('div', 'controls');
  #footer = h('div', 'footer');

  /** @param {import('../data/types.js').Backend} backend */
  constructor(backend) {
    this.#backend = backend;
    const body = h(
      'div',
      {
        class: 'timeline-body',
        onpointermove: (event) => this.#showCursor(event.buttons ? NaN : event.x),
        onpointerleave: () => this.#showCursor(NaN),
      },
      h('div', 'timeline-row', this.#heading, this.#ticks),
      this.#lanes.element,
      h('div', 'timeline-row thread', this.#chart.element, this.#about),
      this.#plot,
    );
    this.element = h(
      'div',
      { class: 'view timeline', onkeydown: (event) => this.#onKey(event) },
      h('div', 'bar', this.#switches, this.#actions),
      h('div', 'timeline-row', this.#filter, this.#overview.element),
      body,
      this.#footer,
    );
    listenForWheel(this.element, this.#axis, this.#ticks);
    listenForDrags(body, this.#axis, {
      hasBase: !state.isStandalone,
      get: (side) => this.#scene?.[side] ?? null,
      preview: (side, range) => this.#showBand(side, range ?? this.#scene?.[side] ?? null),
      set: (side, range) => this.#setRange(side, range),
    });
    const observer = new ResizeObserver(() => this.#schedulePaint());
    for (const part of [this.#plot, this.#lanes.element]) observer.observe(part);
  }

  async load() {
    const text = state.get('q');
    const [timeline, search] = await Promise.all([
      this.#backend.timeline(),
      // The field shows what is wrong with a search.
      text ? this.#backend.searchAllTime(text).catch(() => null) : null,
    ]);
    return (/** @type {import('../data/types.js').Context} */ { summary }) =>
      this.#show(timeline, search, summary);
  }

  /**
   * @param {Timeline} timeline
   * @param {Search | null} search
   * @param {import('../data/types.js').Summary} summary
   */
  #show(timeline, search, summary) {
    const old = this.#scene?.recording;
    const isSame = old?.timeline === timeline && search === this.#search;
    const range = rangeOf('range', summary.coverage, timeline.extent);
    this.#search = search;
    const recording = isSame
      ? old
      : { timeline, found: search && timeline.samples.find(search.keys) };
    const counted = range ?? timeline.extent;
    this.#axis.show(timeline.extent);
    const scene = (this.#scene = {
      ...chosenLanes(recording, this.#axis.window, counted),
      recording,
      summary,
      range,
      base: rangeOf('base', summary.baseCoverage, timeline.extent),
      counted,
      canCut: this.#backend.canCut(),
      colours: coloursOf(this.element),
      palette: createPalette({ summary, search }, new Set()),
    });
    if (document.activeElement !== this.#filter) this.#filter.value = state.get('named');
    refill(this.#switches, ...laneSwitches(timeline));
    refill(
      this.#heading,
      h('span', {}, formatCount(scene.lanes.length, 'lane')),
      h('span', 'lane-total', (search ? 'found' : 'running') + (range ? ' in the range' : '')),
    );
    refill(this.#about, ...describeTrack(scene));
    refill(this.#footer, ...legend(scene));
    this.#showActions(scene);
    this.#lanes.show(scene);
    this.#chart.show(scene);
    this.#paint();
  }

  /** @param {Scene} scene */
  #showActions({ range, base, canCut }) {
    const axis = this.#axis;
    const checked = valueOf('normalize') === 'true';
    const onchange = () => setOptions({ normalize: String(!checked) });
    refill(
      this.#actions,
      base &&
        h(
          'label',
          { title: 'Scale to the total of the base, to compare shares and not amounts' },
          h('input', { type: 'checkbox', name: 'normalize-ranges', checked, onchange }),
          'normalize',
        ),
      canCut &&
        axis.isZoomed &&
        button('Set range', 'Set the range to what is in sight (r)', () => this.#takeWindow()),
      range && button('Zoom to range', 'Zoom to the range (z)', () => axis.zoomTo(range)),
      h(
        'div',
        'segments',
        button('−', 'Zoom out (−)', () => axis.zoom(1 / ZOOM_STEP)),
        button('+', 'Zoom in (+)', () => axis.zoom(ZOOM_STEP)),
        button('All', 'Show all time (0)', () => axis.zoomTo(axis.extent)),
      ),
    );
  }

  #schedulePaint() {
    if (this.#isPaintPending) return;
    this.#isPaintPending = true;
    requestAnimationFrame(() => {
      this.#isPaintPending = false;
      this.#paint();
    });
  }

  #paint() {
    const scene = this.#scene;
    if (!scene || !this.#axis.width) return;
    this.#overview.paint(scene);
    fillTicks(this.#ticks, this.#axis);
    this.#showBand('range', scene.range);
    this.#showBand('base', scene.base);
    this.#lanes.paint();
    this.#chart.paint();
  }

  /**
   * @param {Side} side
   * @param {Range | null} range
   */
  #showBand(side, range) {
    placeBand(this.#bands[side], range, this.#axis.window);
    this.#bands[side].children[0].textContent = range && formatTime(lengthOf(range));
  }

  /**
   * The time under the pointer, and the time of day, by which it can be found in a log.
   * @param {number} x
   */
  #showCursor(x) {
    const time = this.#axis.timeAt(x);
    this.#cursor.hidden = !this.#axis.isInSight(time);
    if (this.#cursor.hidden) return;
    const origin = this.#scene?.recording.timeline.origin;
    const date = new Date((origin ?? 0) + time / 1e6);
    const millis = String(date.getMilliseconds()).padStart(3, '0');
    const clock = origin ? ` · ${date.toTimeString().slice(0, 8)}.${millis}` : '';
    this.#cursor.children[0].textContent = formatOffset(time, this.#axis.precision) + clock;
    this.#cursor.style.left = `${this.#axis.shareOf(time) * 100}%`;
    this.#cursor.classList.toggle('is-late', this.#axis.shareOf(time) > 0.5);
  }

  /**
   * @param {Side} side
   * @param {Range} range
   * @param {number} precision
   */
  #setRange(side, range, precision = 1) {
    const text = formatRange(range, this.#axis.extent, precision);
    if (!this.#scene?.canCut) this.#axis.zoomTo(range);
    else setOptions({ [OPTIONS[side]]: side === 'range' && text === '..' ? '' : text });
  }

  #takeWindow() {
    this.#setRange('range', this.#axis.window, this.#axis.precision);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.target === this.#filter) return;
    const axis = this.#axis;
    const { range, base } = this.#scene ?? {};
    const pointed = this.#cursor.hidden
      ? undefined
      : axis.timeAt(this.#cursor.getBoundingClientRect().x);
    const zoomIn = () => axis.zoom(ZOOM_STEP, pointed);
    const zoomOut = () => axis.zoom(1 / ZOOM_STEP, pointed);
    const showAll = () => axis.zoomTo(axis.extent);
    const clear = () => setOptions({ time_range: '', base_time_range: '' });
    handleKey(event, {
      '+': zoomIn,
      '=': zoomIn,
      w: zoomIn,
      '-': zoomOut,
      s: zoomOut,
      a: () => axis.pan(-0.2),
      d: () => axis.pan(0.2),
      0: showAll,
      z: range ? () => axis.zoomTo(range) : undefined,
      r: () => this.#takeWindow(),
      Escape: axis.isZoomed ? showAll : range || base ? clear : undefined,
    });
  }
}

/**
 * @param {import('../data/types.js').Backend} backend
 * @returns {import('../data/types.js').View}
 */
export const createTimelineView = (backend) => new TimelineView(backend);
