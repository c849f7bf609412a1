// How much some threads ran and waited over time, as numbers and as a picture.

import { lengthOf } from '../data/offsets.js';
import { findFirst, IDLE, RUNNING, WAITING } from '../data/times.js';

/** @typedef {import('../data/offsets.js').Range} Range */
/** @typedef {import('../data/times.js').Timeline} Timeline */

/**
 * `found` marks the samples that a search found.
 * @typedef {{timeline: Timeline, found: Uint8Array | null}} Recording
 */

const FOUND = 3;

/**
 * Divides a range evenly, and gives the nanoseconds in each bucket: by state, then those found.
 * @param {Recording} recording
 * @param {number[]} tracks
 * @param {Range} range
 * @param {number} count
 */
export function measure({ timeline, found }, tracks, range, count) {
  const { starts, ends, weights, samples } = timeline.intervals;
  const { reaches, states, countsEvents } = timeline;
  const sums = [RUNNING, WAITING, IDLE, FOUND].map(() => new Float64Array(count));
  const step = lengthOf(range) / count;
  for (const track of tracks) {
    const { first } = timeline.tracks[track];
    const end = first + timeline.tracks[track].count;
    let i = findFirst(first, end, (place) => reaches[place] > range.from);
    for (; i < end && starts[i] < range.until; i++) {
      const density = countsEvents ? 1 : weights[i] / (ends[i] - starts[i]);
      const from = Math.max(starts[i], range.from) - range.from;
      const until = Math.min(ends[i], range.until) - range.from;
      const [own, isFound] = [sums[states[samples[i]]], found?.[samples[i]]];
      for (let at = Math.floor(from / step); at < count && at * step < until; at++) {
        const nanos = (Math.min(until, (at + 1) * step) - Math.max(from, at * step)) * density;
        own[at] += nanos;
        if (isFound) sums[FOUND][at] += nanos;
      }
    }
  }
  const isCrowd = tracks.some((track) => timeline.tracks[track].isCrowd);
  return { sums, step, mostThreads: isCrowd ? Infinity : tracks.length };
}

/** @typedef {ReturnType<typeof measure>} Activity */

/**
 * Waiting includes being idle.
 * @param {Recording} recording
 * @param {number[]} tracks
 * @param {Range} range
 */
export function totalsOf(recording, tracks, range) {
  const { sums } = measure(recording, tracks, range, 1);
  const [running, waiting, idle, found] = sums.map(([nanos]) => Math.round(nanos));
  return { running, waiting: waiting + idle, idle, found };
}

/**
 * The time that stands beside a lane's name.
 * @param {Recording} recording
 * @param {import('../data/times.js').Lane} lane
 * @param {Range} range
 */
export const listedTime = (recording, { tracks }, range) =>
  totalsOf(recording, tracks, range)[recording.found ? 'found' : 'running'];

/** @param {HTMLElement} element */
export function coloursOf(element) {
  const style = getComputedStyle(element);
  const names = ['running', 'waiting', 'idle', 'found', 'surface', 'muted'];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

/**
 * Calls `draw` for each run of buckets that have the same level, unless that is 0.
 * @param {number} count
 * @param {(bucket: number) => number} levelOf
 * @param {(first: number, length: number, level: number) => void} draw
 */
export function eachRun(count, levelOf, draw) {
  for (let first = 0, at = 1, level = levelOf(0); first < count; at++) {
    const next = at < count ? levelOf(at) : NaN;
    if (next === level) continue;
    if (level) draw(first, at - first, level);
    [first, level] = [at, next];
  }
}

/**
 * A pixel for each bucket. A full bar is one thread, or as many as there are at the peak. Running
 * is raised to a third of that, or a few busy threads would vanish among a thousand that wait.
 * @param {CanvasRenderingContext2D} pen
 * @param {Activity} activity
 * @param {{top: number, height: number, colours: Record<string, string>, isSearched: boolean}} how
 */
export function paintActivity(
  pen,
  { sums, step, mostThreads },
  { top, height, colours, isSearched },
) {
  const [running, waiting, idle, found] = sums;
  const busy = running.map((nanos, i) => nanos + waiting[i]);
  const alive = busy.map((nanos, i) => nanos + idle[i]);
  /** @param {Float64Array} layer */
  const peakOf = (layer) => {
    const threads = Math.round(layer.reduce((most, nanos) => Math.max(most, nanos), 0) / step);
    return Math.max(Math.min(threads, mostThreads), 1) * step;
  };
  /** @type {(colour: string, layer: Float64Array, peak: number, own?: Float64Array) => void} */
  const paintLayer = (colour, layer, peak, own = layer) => {
    pen.fillStyle = colour;
    eachRun(
      layer.length,
      (i) => own[i] && Math.max(Math.round(Math.min(layer[i] / peak, 1) * height), 1),
      (x, width, level) => pen.fillRect(x, top + height - level, width, level),
    );
  };
  pen.globalAlpha = isSearched ? 0.3 : 1;
  const peak = peakOf(alive);
  paintLayer(colours.idle, alive, peak, idle);
  paintLayer(colours.waiting, busy, peak, waiting);
  paintLayer(colours.running, running, Math.min(peak, 3 * peakOf(running)));
  pen.globalAlpha = 1;
  if (isSearched) paintLayer(colours.found, found, peakOf(found));
}
