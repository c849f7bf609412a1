// A time range of a one-file report. It rounds as src/model/times.c does, so the numbers are those
// of -time_range.

import { lengthOf, within } from './offsets.js';

/** @typedef {import('./offsets.js').Range} Range */
/** @typedef {import('./times.js').Samples} Samples */
/** @typedef {import('./types.js').Frame} Frame */
/** @typedef {import('./types.js').Summary} Summary */
/** @typedef {{path: number[], value: number, width: number}} Stack */

const MAX_FRAMES = 40000;
const MAX_LABEL_VALUES = 200;

/** @type {(a: string, b: string) => number} */
const compareTexts = (a, b) => (a < b ? -1 : Number(a > b));

/**
 * The value times part / whole, rounded.
 * @param {number} value
 * @param {number} part
 * @param {number} whole
 */
function share(value, part, whole) {
  if (part === 0 || value === whole) return part;
  if (part === whole) return value;
  const half = BigInt(value < 0 ? -whole : whole) / 2n;
  return Number((BigInt(value) * BigInt(part) + half) / BigInt(whole));
}

/**
 * The part of each sample's value that lies in the range.
 * @param {number[]} values
 * @param {import('./times.js').Intervals} intervals
 * @param {Range} range
 * @param {Range} extent
 */
export function cutValues(values, { starts, ends, weights, samples }, range, extent) {
  /** @param {number} time */
  const weightsBefore = (time) => {
    const sums = new Float64Array(values.length);
    for (let i = 0; i < samples.length; i++) {
      const elapsed = Math.max(Math.min(time, ends[i]) - starts[i], 0);
      sums[samples[i]] += share(weights[i], elapsed, ends[i] - starts[i]);
    }
    return sums;
  };
  const [before, upToEnd, all] = [range.from, range.until, Infinity].map(weightsBefore);
  // A sample without intervals counts as taken at the start.
  const hasStart = range.from <= extent.from && extent.from < range.until;
  return values.map((value, i) => {
    if (!all[i]) return hasStart ? value : 0;
    return share(value, upToEnd[i], all[i]) - share(value, before[i], all[i]);
  });
}

/**
 * @param {Samples} samples
 * @param {number[]} values
 * @returns {Stack[]}
 */
export function stacksOf({ leaves, pathTo }, values) {
  /** @type {Map<number, Stack>} */
  const stacks = new Map();
  values.forEach((value, sample) => {
    if (!value) return;
    const leaf = leaves[sample];
    const stack = stacks.get(leaf) ?? { path: pathTo(leaf), value: 0, width: 0 };
    stacks.set(leaf, stack);
    stack.value += value;
    stack.width += Math.abs(value);
  });
  return [...stacks.values()];
}

/**
 * @param {Stack[]} stacks
 * @param {Samples} samples
 * @returns {import('./types.js').Table}
 */
export function tableOf(stacks, { funcOf }) {
  /** @type {Map<import('./types.js').Func, {flat: number, cum: number, last?: Stack}>} */
  const sums = new Map();
  for (const stack of stacks) {
    for (const frame of stack.path) {
      const sum = sums.get(funcOf(frame)) ?? { flat: 0, cum: 0 };
      if (!sum.last) sums.set(funcOf(frame), sum);
      if (sum.last !== stack) sum.cum += stack.value;
      if (frame === stack.path.at(-1)) sum.flat += stack.value;
      sum.last = stack;
    }
  }
  /** @param {number} value */
  const cell = (value) => ({ value, base: 0, exceedsNoise: false });
  const rows = [...sums]
    .filter(([, { flat, cum }]) => flat || cum)
    .map(([func, { flat, cum }]) => ({
      func,
      flat: cell(flat),
      cum: cell(cum),
      isNew: false,
      isGone: false,
    }));
  return { rows, count: rows.length, judgesNoise: false };
}

/**
 * @param {Frame['func']} func
 * @param {Frame | null} parent
 * @returns {Frame}
 */
const emptyFrame = (func, parent) => ({
  func,
  parent,
  children: [],
  depth: parent ? parent.depth + 1 : 0,
  isInlined: parent !== null,
  start: 0,
  width: 0,
  value: 0,
  base: 0,
  self: { value: 0, base: 0 },
  thin: { count: 0, value: 0, base: 0, width: 0 },
});

/**
 * The children of a frame, widest first, each with its stacks.
 * @param {Frame} frame
 * @param {Stack[]} stacks
 * @param {Samples} samples
 * @param {boolean} isInverted
 */
function divide(frame, stacks, { funcOf, isInlined }, isInverted) {
  /** @type {Map<Frame['func'], {frame: Frame, stacks: Stack[]}>} */
  const children = new Map();
  for (const stack of stacks) {
    const next = stack.path.at(isInverted ? -1 - frame.depth : frame.depth);
    if (!next) {
      frame.self.value += stack.value;
      continue;
    }
    const child = children.get(funcOf(next)) ?? {
      frame: emptyFrame(funcOf(next), frame),
      stacks: [],
    };
    if (child.stacks.push(stack) === 1) children.set(funcOf(next), child);
    child.frame.value += stack.value;
    child.frame.width += stack.width;
    child.frame.isInlined &&= isInlined(next);
  }
  return [...children.values()].sort(
    ({ frame: a }, { frame: b }) =>
      b.width - a.width || compareTexts(a.func?.name ?? '', b.func?.name ?? ''),
  );
}

/**
 * Where there would be too many frames, the thinnest are left out.
 * @param {Stack[]} stacks
 * @param {Samples} samples
 * @param {boolean} isInverted
 * @param {number} minShare
 * @returns {import('./types.js').Tree}
 */
export function treeOf(stacks, samples, isInverted, minShare = 0) {
  const root = emptyFrame(null, null);
  for (const { value, width } of stacks) {
    root.value += value;
    root.width += width;
  }
  const pending = [{ frame: root, stacks }];
  for (let count = 0, next = pending.pop(); next; next = pending.pop()) {
    if (++count > MAX_FRAMES && minShare < 0.01)
      return treeOf(stacks, samples, isInverted, minShare * 4 || 1 / MAX_FRAMES);
    const { children, thin } = next.frame;
    let { start } = next.frame;
    for (const child of divide(next.frame, next.stacks, samples, isInverted)) {
      const { frame } = child;
      frame.start = start;
      start += frame.width;
      if (frame.width >= root.width * minShare) {
        children.push(frame);
        pending.push(child);
      } else {
        thin.count++;
        thin.value += frame.value;
        thin.width += frame.width;
      }
    }
  }
  return { root, path: [null], candidates: 0, doubt: '' };
}

/**
 * @param {import('./types.js').Label[]} labels Of the whole profile.
 * @param {Samples} samples
 * @param {number[]} values
 */
function labelsOf(labels, { labelSets, labelSetOf }, values) {
  /** @type {Map<number, number>} */
  const bySet = new Map();
  values.forEach((value, sample) => {
    if (value) bySet.set(labelSetOf[sample], (bySet.get(labelSetOf[sample]) ?? 0) + value);
  });
  const byKey = new Map(labels.map(({ key }) => [key, new Map()]));
  for (const [set, value] of bySet) {
    for (const [key, text] of labelSets[set]) {
      const sums = byKey.get(key);
      sums?.set(text, (sums.get(text) ?? 0) + value);
    }
  }
  return [...byKey]
    .filter(([, sums]) => sums.size > 0)
    .map(([key, sums]) => ({
      key,
      count: sums.size,
      values: [...sums]
        .map(([text, value]) => ({ text, value }))
        .sort((a, b) => Math.abs(b.value) - Math.abs(a.value) || compareTexts(a.text, b.text))
        .slice(0, MAX_LABEL_VALUES),
    }));
}

/**
 * @param {Summary} whole
 * @param {import('./times.js').Timeline} timeline
 * @param {Range} range
 * @param {{values: number[], unfiltered: number[]}} cut Shares are of the second.
 * @returns {Summary}
 */
export function summaryOf(whole, { extent, samples }, range, { values, unfiltered }) {
  const length = lengthOf(within(range, extent));
  return {
    ...whole,
    coverage: '',
    duration:
      length === lengthOf(extent) ? whole.duration : Math.min(whole.duration || length, length),
    total: unfiltered.reduce((sum, value) => sum + Math.abs(value), 0),
    shown: { value: values.reduce((sum, value) => sum + value, 0), base: 0 },
    isEmpty: !values.some(Boolean),
    hasNegatives: values.some((value) => value < 0),
    labels: labelsOf(whole.labels, samples, values),
  };
}
