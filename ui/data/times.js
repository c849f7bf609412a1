// When each thread was in each stack, as src/report/page/times.c writes it.

/** @typedef {import('./types.js').Func} Func */

/**
 * @typedef {{frames: number[], leaves: number[], labelSets: string[][], labelSetOf: number[]}}
 *   WireSamples
 * @typedef {import('./offsets.js').Range & {origin: number, resolution: number,
 *   countsEvents: boolean, intervals: number[], isWaiting: number[], tracks: Track[],
 *   lanes: Record<string, Lane[]>}} WireTimes
 */

/**
 * A track is one thread, and its intervals follow each other by their starts. A crowd is several
 * threads that cannot be told apart.
 * @typedef {{name: string, first: number, count: number, isCrowd: boolean}} Track
 * @typedef {{name: string, from: number, until: number, running: number, busiest: number,
 *   tracks: number[]}} Lane
 * @typedef {ReturnType<typeof readIntervals>} Intervals
 * @typedef {ReturnType<typeof readSamples>} Samples
 * @typedef {ReturnType<typeof readTimeline>} Timeline
 */

/** What a thread does. Being idle is waiting for work. */
export const [RUNNING, WAITING, IDLE] = [0, 1, 2];

/** @param {number[]} numbers */
export function readIntervals(numbers) {
  const count = numbers.length / 4;
  const [starts, ends, weights] = [0, 0, 0].map(() => new Float64Array(count));
  const samples = new Int32Array(count);
  for (let i = 0, end = 0; i < count; i++) {
    const duration = numbers[4 * i + 1];
    starts[i] = end + numbers[4 * i];
    ends[i] = end = starts[i] + duration;
    weights[i] = duration + numbers[4 * i + 2];
    samples[i] = numbers[4 * i + 3];
  }
  return { starts, ends, weights, samples };
}

/**
 * A frame is a number. Stacks share their callers' frames, and frame 0 is the empty stack.
 * @param {WireSamples} wire
 * @param {Func[]} functions
 */
export function readSamples({ frames, leaves, labelSets, labelSetOf }, functions) {
  /** @param {number} frame */
  const callerOf = (frame) => frame - (frames[2 * frame - 2] >> 1);
  /** @param {number} frame */
  const funcOf = (frame) => functions[frames[2 * frame - 1]];
  return {
    leaves,
    labelSetOf,
    /** Pairs of key and value. */
    labelSets: labelSets.map((texts) =>
      texts.flatMap((key, i) => (i % 2 ? [] : [[key, texts[i + 1]]])),
    ),
    funcOf,
    /** @param {number} frame */
    isInlined: (frame) => frames[2 * frame - 2] % 2 === 1,
    /**
     * The frames that lead to one, the root first.
     * @param {number} leaf
     */
    pathTo(leaf) {
      const path = [];
      for (let frame = leaf; frame; frame = callerOf(frame)) path.push(frame);
      return path.reverse();
    },
    /**
     * By sample, 1 if its stack has one of these functions.
     * @param {Set<string>} keys
     */
    find(keys) {
      const isWanted = functions.map(({ key }) => keys.has(key));
      const byFrame = new Uint8Array(frames.length / 2 + 1);
      for (let frame = 1; frame < byFrame.length; frame++)
        byFrame[frame] = isWanted[frames[2 * frame - 1]] ? 1 : byFrame[callerOf(frame)];
      return Uint8Array.from(leaves, (leaf) => byFrame[leaf]);
    },
  };
}

/**
 * @param {WireTimes} wire
 * @param {Samples} samples
 */
export function readTimeline(wire, samples) {
  const { from, until, origin, resolution, countsEvents, tracks, lanes } = wire;
  const intervals = readIntervals(wire.intervals);
  // Intervals can overlap, so their ends are not in order. The latest end so far is.
  const reaches = intervals.ends.slice();
  for (const { first, count } of tracks)
    for (let i = first + 1; i < first + count; i++)
      reaches[i] = Math.max(reaches[i], reaches[i - 1]);
  const isIdle = samples.labelSets.map((set) =>
    set.some(([key, value]) => key === 'idle' && value === 'true'),
  );
  const states = Uint8Array.from(wire.isWaiting, (isWaiting, sample) =>
    !isWaiting ? RUNNING : isIdle[samples.labelSetOf[sample]] ? IDLE : WAITING,
  );
  const extent = { from, until };
  return {
    extent,
    origin,
    resolution,
    countsEvents,
    tracks,
    lanes,
    intervals,
    reaches,
    samples,
    states,
  };
}

/**
 * The first place from `low` on that passes a test which all later ones pass too, or else `high`.
 * @param {number} low
 * @param {number} high
 * @param {(place: number) => boolean} test
 */
export function findFirst(low, high, test) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
