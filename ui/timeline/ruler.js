// Above the lanes: all threads over the whole time, with the part in sight, and the marks of time.

import { formatOffset, lengthOf } from '../data/offsets.js';
import { fill, h } from '../dom.js';
import { penFor } from '../flame/paint.js';
import { latestOf } from '../memo.js';
import { coloursOf, measure, paintActivity } from './activity.js';

/** @typedef {import('../data/offsets.js').Range} Range */
/** @typedef {import('../views/timeline.js').Scene} Scene */

const HEIGHT = 28;
const TICK_PIXELS = 80;

/**
 * Lays an element over a range, where its parent spans another.
 * @param {HTMLElement} element
 * @param {Range | null} range
 * @param {Range} span
 */
export function placeBand(element, range, span) {
  element.hidden = !range;
  if (!range) return;
  // A deep zoom would make it wider than a browser can draw.
  const [left, right] = [range.from, range.until].map(
    (time) => Math.min(Math.max((time - span.from) / lengthOf(span), -0.1), 1.1) * 100,
  );
  Object.assign(element.style, { left: `${left}%`, width: `${right - left}%` });
}

/** @param {import('./axis.js').Axis} axis */
export function createOverview(axis) {
  const canvas = h('canvas');
  const [sight, range, base] = ['sight', 'range', 'base'].map((kind) => h('i', `band ${kind}`));
  /** @param {PointerEvent} event */
  const follow = ({ x, pointerId }) => {
    if (!strip.hasPointerCapture(pointerId)) return;
    const share = (x - strip.getBoundingClientRect().left) / axis.width;
    axis.centre(axis.extent.from + share * lengthOf(axis.extent));
  };
  /** @param {PointerEvent} event */
  const onpointerdown = (event) => {
    strip.setPointerCapture(event.pointerId);
    follow(event);
  };
  const title = 'The whole time. Drag to move what is in sight';
  /** @type {HTMLElement} */
  const strip = h(
    'div',
    { class: 'whole-time', title, onpointerdown, onpointermove: follow },
    canvas,
    range,
    base,
    sight,
  );
  /** @type {(recording: Scene['recording'], width: number, theme?: string) => void} */
  const paintWhole = latestOf((recording, width) =>
    paintActivity(
      penFor(canvas, { width, height: HEIGHT }),
      measure(recording, [...recording.timeline.tracks.keys()], axis.extent, width),
      { top: 0, height: HEIGHT, colours: coloursOf(strip), isSearched: recording.found !== null },
    ),
  );

  /** @param {Scene} scene */
  function paint(scene) {
    placeBand(sight, axis.isZoomed ? axis.window : null, axis.extent);
    placeBand(range, scene.range, axis.extent);
    placeBand(base, scene.base, axis.extent);
    paintWhole(scene.recording, axis.width, document.documentElement.dataset.theme);
  }
  return { element: strip, paint };
}

/**
 * @param {HTMLElement} element
 * @param {import('./axis.js').Axis} axis
 */
export function fillTicks(element, axis) {
  const { window, width } = axis;
  const digits = formatOffset(window.until, axis.precision).length;
  const least = (lengthOf(window) / width) * Math.max(TICK_PIXELS, digits * 9);
  const power = 10 ** Math.floor(Math.log10(least));
  const step =
    [1, 2, 5].map((factor) => factor * power).find((size) => size >= least) ?? 10 * power;
  const ticks = [];
  for (let i = Math.ceil(window.from / step); i * step < window.until; i++)
    ticks.push(h('span', { '--at': axis.shareOf(i * step) }, formatOffset(i * step, power)));
  fill(element, ...ticks);
}
