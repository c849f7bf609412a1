// A lane for each thread, pool or process: when it ran and when it waited.

import { formatOffset } from '../data/offsets.js';
import { fill, h, handleKey } from '../dom.js';
import { hideTooltip, showDetails } from '../flame/tooltip.js';
import { formatCount } from '../format.js';
import { measure, paintActivity, totalsOf } from './activity.js';
import { Calls } from './calls.js';
import { describeMoment, formatTime, shortLaneName, totalsTable } from './details.js';
import { Sheet } from './sheet.js';

/** @typedef {import('../data/times.js').Lane} Lane */
/** @typedef {import('../views/timeline.js').Scene} Scene */

const LANE_HEIGHT = 24;
const BAR_HEIGHT = 18;
const PAGE_LANES = 10;

/**
 * Remembers the answer for each lane until the question changes.
 * @template T
 */
class ByLane {
  /** @type {Map<Lane, T>} */
  #known = new Map();
  /** @type {unknown[]} */
  #question = [];

  /**
   * @param {Lane} lane
   * @param {unknown[]} question
   * @param {() => T} make
   */
  get(lane, question, make) {
    if (question.some((part, i) => part !== this.#question[i])) this.#known.clear();
    this.#question = question;
    const answer = this.#known.get(lane) ?? make();
    this.#known.set(lane, answer);
    return answer;
  }
}

export class Lanes {
  #names = h('div', { class: 'lane-names', role: 'presentation' });
  #sheet;
  #axis;
  /** @type {Scene | null} */
  #scene = null;
  /** @type {ByLane<import('./activity.js').Activity>} */
  #activities = new ByLane();
  /** @type {ByLane<ReturnType<typeof totalsOf>>} */
  #totals = new ByLane();
  /** @type {ByLane<Calls>} Only of the lane that is pointed at. */
  #calls = new ByLane();
  /** @type {unknown[]} */
  #named = [];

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
    if (scene.lane && scene.lane !== old?.lane) this.#sheet.reveal(scene.lanes.indexOf(scene.lane));
  }

  paint() {
    const scene = this.#scene;
    const { window, width } = this.#axis;
    if (!scene || !width) return;
    const { lanes, recording, colours } = scene;
    const { pen, rows } = this.#sheet.begin(width);
    const shown = rows.filter(({ row }) => lanes[row]);
    const how = { height: BAR_HEIGHT, colours, isSearched: recording.found !== null };
    const question = [recording, window.from, window.until, width, shown[0]?.row >> 6];
    for (const { row, top } of shown) {
      const lane = lanes[row];
      const activity = this.#activities.get(lane, question, () =>
        measure(recording, lane.tracks, window, width),
      );
      paintActivity(pen, activity, { ...how, top: top + (LANE_HEIGHT - BAR_HEIGHT) / 2 });
      this.#paintCaption(pen, lane, scene, top + LANE_HEIGHT / 2);
    }

    const named = [scene, shown[0]?.row, shown.length];
    if (named.every((part, i) => part === this.#named[i])) return;
    this.#named = named;
    fill(this.#names, ...shown.map(({ row }) => this.#nameOf(row, scene)));
  }

  /**
   * A lane that ends early is named there too, so that a build reads like a schedule.
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {Scene} scene
   * @param {number} y
   */
  #paintCaption(pen, lane, { recording: { timeline }, colours }, y) {
    const tracks = lane.tracks.map((track) => timeline.tracks[track]);
    const from = timeline.intervals.starts[tracks[0].first];
    const until = tracks.reduce(
      (latest, { first, count }) => Math.max(latest, timeline.reaches[first + count - 1]),
      from,
    );
    const { width } = this.#axis;
    const [left, right] = [from, until].map((time) => this.#axis.shareOf(time) * width);
    if (right < 0 || left > width) return;
    const text = shortLaneName(lane.name).replace(/ \(\w+ \d+\)$/, '');
    const room = pen.measureText(text).width + 6;
    pen.fillStyle = colours.muted;
    if (right + room < width) pen.fillText(text, right + 6, y);
    else if (left > room) pen.fillText(text, left - room, y);
  }

  /**
   * @param {Lane} lane
   * @param {Scene} scene
   */
  #totalsOf(lane, { recording, counted }) {
    return this.#totals.get(lane, [recording, counted.from, counted.until], () =>
      totalsOf(recording, lane.tracks, counted),
    );
  }

  /**
   * @param {number} row
   * @param {Scene} scene
   */
  #nameOf(row, scene) {
    const lane = scene.lanes[row];
    const { running, found } = this.#totalsOf(lane, scene);
    const isSearched = scene.recording.found !== null;
    return h(
      'div',
      {
        class: 'lane',
        role: 'option',
        'aria-selected': String(lane === scene.lane),
        '--top': `${row * LANE_HEIGHT}px`,
      },
      h('span', 'lane-name', shortLaneName(lane.name)),
      lane.tracks.length > 1 && h('span', 'badge', String(lane.tracks.length)),
      h('span', 'lane-total', formatTime(isSearched ? found : running)),
    );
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
    const calls =
      isOne && this.#axis.isInSight(time)
        ? this.#calls.get(lane, [lane], () => new Calls(timeline, track))
        : null;
    const threads = lane.tracks.length > 1 ? `${formatCount(lane.tracks.length, 'thread')}, ` : '';
    showDetails(
      event,
      h('div', 'title', lane.name),
      h('div', 'muted', `${threads}${scene.range ? 'in the range' : 'in all'}`),
      totalsTable(this.#totalsOf(lane, scene)),
      describeMoment(
        timeline,
        calls?.sampleAt(time),
        formatOffset(time, this.#axis.precision),
        true,
      ),
    );
  }
}
