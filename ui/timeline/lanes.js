// A lane for each thread, pool or process: when it ran and when it waited.

import { formatOffset } from '../data/offsets.js';
import { fill, h, handleKey } from '../dom.js';
import { hideTooltip, showDetails } from '../flame/tooltip.js';
import { formatCount } from '../format.js';
import { latestOf } from '../memo.js';
import { shortCommand } from '../names.js';
import * as state from '../state.js';
import { listedTime, measure, paintActivity, totalsOf } from './activity.js';
import { Calls } from './calls.js';
import { describeMoment, formatTime, totalsTable } from './details.js';
import { Sheet } from './sheet.js';

/** @typedef {import('../data/times.js').Lane} Lane */
/** @typedef {import('../data/times.js').Timeline} Timeline */
/** @typedef {import('../data/times.js').Track} Track */
/** @typedef {import('../views/timeline.js').Scene} Scene */

const LANE_HEIGHT = 20;
const BAR_HEIGHT = 16;
const PAGE_LANES = 10;

/**
 * @param {Lane} lane
 * @param {number} row
 * @param {Scene} scene
 */
function nameOf(lane, row, scene) {
  return h(
    'div',
    {
      class: 'lane',
      role: 'option',
      'aria-selected': String(lane === scene.lane),
      '--top': `${row * LANE_HEIGHT}px`,
    },
    h('span', 'lane-name', shortCommand(lane.name)),
    lane.tracks.length > 1 && h('span', 'badge', String(lane.tracks.length)),
    h('span', 'lane-total', formatTime(listedTime(scene.recording, lane, scene.counted))),
  );
}

export class Lanes {
  #names = h('div', { class: 'lane-names', role: 'presentation' });
  #sheet;
  #axis;
  /** @type {Scene | null} */
  #scene = null;
  #callsOf = latestOf(
    (/** @type {Timeline} */ timeline, /** @type {Track} */ track) => new Calls(timeline, track),
  );
  /** @type {(scene: Scene, first: number, count: number) => void} */
  #showNames = latestOf((scene, first, count) => {
    const lanes = scene.lanes.slice(first, first + count);
    fill(this.#names, ...lanes.map((lane, i) => nameOf(lane, first + i, scene)));
  });

  /**
   * @param {import('./axis.js').Axis} axis
   * @param {(lane: Lane) => void} choose
   */
  constructor(axis, choose) {
    this.#axis = axis;
    /** @param {number} step */
    const moveBy = (step) => () => {
      const { lanes = [], lane } = this.#scene ?? {};
      const place = Math.min(
        Math.max((lane ? lanes.indexOf(lane) : 0) + step, 0),
        lanes.length - 1,
      );
      if (lanes[place]) choose(lanes[place]);
    };
    /** @param {MouseEvent} event */
    const laneUnder = ({ y }) => this.#scene?.lanes[this.#sheet.rowAt(y)];
    this.#sheet = new Sheet(
      LANE_HEIGHT,
      {
        class: 'lanes',
        role: 'listbox',
        'aria-label': 'Lanes',
        onscroll: () => this.paint(),
        onmousemove: (event) => this.#point(laneUnder(event), event),
        onmouseleave: hideTooltip,
        onclick(event) {
          const lane = laneUnder(event);
          if (lane) choose(lane);
        },
        onkeydown: (event) =>
          handleKey(event, {
            ArrowUp: moveBy(-1),
            ArrowDown: moveBy(1),
            PageUp: moveBy(-PAGE_LANES),
            PageDown: moveBy(PAGE_LANES),
            Home: moveBy(-Infinity),
            End: moveBy(Infinity),
            ArrowLeft: () => axis.pan(-0.2),
            ArrowRight: () => axis.pan(0.2),
          }),
      },
      this.#names,
    );
    this.element = this.#sheet.element;
  }

  /** @param {Scene} scene */
  show(scene) {
    const old = this.#scene;
    this.#scene = scene;
    this.#sheet.setRows(scene.lanes.length);
    if (scene.lane && scene.lane !== old?.lane && state.get('thread'))
      this.#sheet.reveal(scene.lanes.indexOf(scene.lane));
  }

  paint() {
    const scene = this.#scene;
    const { window, width } = this.#axis;
    if (!scene || !width) return;
    const { lanes, recording, colours } = scene;
    const { pen, rows } = this.#sheet.begin(width);
    const shown = rows.filter(({ row }) => lanes[row]);
    const how = { height: BAR_HEIGHT, colours, isSearched: recording.found !== null };
    for (const { row, top } of shown) {
      const lane = lanes[row];
      const activity = measure(recording, lane.tracks, window, width);
      paintActivity(pen, activity, { ...how, top: top + (LANE_HEIGHT - BAR_HEIGHT) / 2 });
      this.#paintCaption(pen, lane, scene, top + LANE_HEIGHT / 2);
    }
    this.#showNames(scene, shown[0]?.row, shown.length);
  }

  /**
   * A short lane is named beside its bar too, so that a build reads like a schedule.
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {Scene} scene
   * @param {number} y
   */
  #paintCaption(pen, lane, { colours }, y) {
    const { width } = this.#axis;
    const [left, right] = [lane.from, lane.until].map((time) => this.#axis.shareOf(time) * width);
    if (right < 0 || left > width || right - left > 0.8 * width) return;
    const text = shortCommand(lane.name).replace(/ \(\w+ \d+\)$/, '');
    const room = pen.measureText(text).width + 6;
    pen.fillStyle = colours.muted;
    if (right + room < width) pen.fillText(text, right + 6, y);
    else if (left > room) pen.fillText(text, left - room, y);
  }

  /**
   * @param {Lane | undefined} lane
   * @param {MouseEvent} event
   */
  #point(lane, event) {
    const scene = this.#scene;
    if (!lane || !scene || event.buttons) return hideTooltip();
    const { timeline } = scene.recording;
    const time = this.#axis.timeAt(event.x);
    const track = timeline.tracks[lane.busiest];
    const isOne = lane.tracks.length === 1 && !track.isCrowd;
    const calls = isOne && this.#axis.isInSight(time) ? this.#callsOf(timeline, track) : null;
    const threads = lane.tracks.length > 1 ? `${formatCount(lane.tracks.length, 'thread')}, ` : '';
    showDetails(
      event,
      h('div', 'title', lane.name),
      h('div', 'muted', `${threads}${scene.range ? 'in the range' : 'in all'}`),
      totalsTable(totalsOf(scene.recording, lane.tracks, scene.counted)),
      describeMoment(
        timeline,
        calls?.sampleAt(time),
        formatOffset(time, this.#axis.precision),
        true,
      ),
    );
  }
}
