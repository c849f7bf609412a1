// One thread's calls in order of time, by the rules of src/analysis/time/.

import { findFirst, RUNNING } from '../data/times.js';

/** @typedef {import('../data/times.js').Timeline} Timeline */
/** @typedef {{starts: number[], ends: number[], samples: number[]}} Sequence */

/**
 * An unbroken stretch under one frame. Calls with no sample between them are one.
 * @typedef {object} Call
 * @property {number} depth
 * @property {number} place In its row.
 * @property {import('../data/types.js').Func} func
 * @property {number} from
 * @property {number} until
 * @property {number} waiting
 */

/**
 * Makes a track's intervals follow one another, where they overlap.
 * @param {Timeline} timeline
 * @param {import('../data/times.js').Track} track
 */
function sequenceOf({ intervals, reaches, resolution }, track) {
  const { starts, ends, weights, samples } = intervals;
  /** @type {Sequence} */
  const sequence = { starts: [], ends: [], samples: [] };
  /** @type {(interval: number, from: number, until: number) => void} */
  const emit = (interval, from, until) => {
    if (from >= until) return;
    sequence.starts.push(from);
    sequence.ends.push(until);
    sequence.samples.push(samples[interval]);
  };

  // Within one window of coarsened time the order is lost, but the shares are known.
  /** @type {(first: number, end: number) => void} */
  const shareOut = (first, end) => {
    const length = reaches[end - 1] - starts[first];
    let total = 0;
    for (let i = first; i < end; i++) total += weights[i];
    for (let i = first, done = 0, from = starts[first]; i < end; i++) {
      done += weights[i];
      const until = starts[first] + Math.round(length * (done / total));
      emit(i, from, until);
      from = until;
    }
  };

  // A long interval that holds others is the vaguer one, so each moment goes to the latest to begin.
  /** @type {(first: number, end: number) => void} */
  const layer = (first, end) => {
    const open = [];
    for (let i = first; i < end; i++) {
      open.push(i);
      const until = i + 1 < end ? starts[i + 1] : reaches[i];
      for (let from = starts[i]; open.length && from < until;) {
        const latest = open[open.length - 1];
        emit(latest, from, Math.min(ends[latest], until));
        from = Math.max(from, Math.min(ends[latest], until));
        if (ends[latest] <= until) open.pop();
      }
    }
  };

  const last = track.first + track.count;
  for (let first = track.first, end = first; first < last; first = end) {
    for (end++; end < last && starts[end] < reaches[end - 1];) end++;
    (reaches[end - 1] - starts[first] <= resolution ? shareOut : layer)(first, end);
  }
  return sequence;
}

export class Calls {
  /** @type {{firsts: number[], lasts: number[], frames: number[]}[]} Places in the sequence. */
  #rows = [];
  #sequence;
  #funcOf;
  #waitedBefore = [0];

  /**
   * @param {Timeline} timeline
   * @param {import('../data/times.js').Track} track
   */
  constructor(timeline, track) {
    const { leaves, pathTo, funcOf } = timeline.samples;
    const { starts, ends, samples } = (this.#sequence = sequenceOf(timeline, track));
    this.#funcOf = funcOf;
    /** @type {Map<number, number[]>} */
    const paths = new Map();
    /** @type {number[]} */
    let open = [];
    samples.forEach((sample, i) => {
      const path = paths.get(sample) ?? pathTo(leaves[sample]);
      paths.set(sample, path);
      let goesOn = starts[i] === ends[i - 1];
      for (let depth = 0; depth < path.length; depth++) {
        const row = (this.#rows[depth] ??= { firsts: [], lasts: [], frames: [] });
        goesOn &&= depth < open.length && funcOf(open[depth]) === funcOf(path[depth]);
        if (!goesOn) {
          row.firsts.push(i);
          row.frames.push(path[depth]);
        }
        row.lasts[row.firsts.length - 1] = i;
      }
      open = path;
      const waited = timeline.states[sample] === RUNNING ? 0 : ends[i] - starts[i];
      this.#waitedBefore.push(this.#waitedBefore[i] + waited);
    });
  }

  get depth() {
    return this.#rows.length;
  }

  /**
   * @param {number} depth
   * @param {number} place
   * @returns {Call | null}
   */
  get(depth, place) {
    const row = this.#rows[depth];
    if (!row || place < 0 || place >= row.firsts.length) return null;
    const [first, last] = [row.firsts[place], row.lasts[place]];
    return {
      depth,
      place,
      func: this.#funcOf(row.frames[place]),
      from: this.#sequence.starts[first],
      until: this.#sequence.ends[last],
      waiting: this.#waitedBefore[last + 1] - this.#waitedBefore[first],
    };
  }

  /**
   * The first call of a row that ends after a time.
   * @param {number} depth
   * @param {number} time
   */
  after(depth, time) {
    const lasts = this.#rows[depth]?.lasts ?? [];
    const { ends } = this.#sequence;
    return this.get(
      depth,
      findFirst(0, lasts.length, (place) => ends[lasts[place]] > time),
    );
  }

  /**
   * @param {number} depth
   * @param {number} time
   */
  at(depth, time) {
    const call = this.after(depth, time);
    return call && call.from <= time ? call : null;
  }

  /**
   * Undefined if the thread has none at that time.
   * @param {number} time
   */
  sampleAt(time) {
    const { starts, ends, samples } = this.#sequence;
    const place = findFirst(0, ends.length, (i) => ends[i] > time);
    return starts[place] <= time ? samples[place] : undefined;
  }
}
