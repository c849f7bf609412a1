// The callers or the callees of one function, gathered from the top-down tree of a whole profile.

import { findOutermost, isComplete, walk } from './tree.js';

/** @typedef {import('./types.js').Amount} Amount */
/** @typedef {import('./types.js').Frame} Frame */

/** @typedef {Amount & {width: number}} Sums */

const NOTHING = { value: 0, base: 0, width: 0, count: 0 };

/**
 * @template {Amount} T
 * @param {T[]} amounts
 * @param {(amount: T) => number} pick
 */
const sum = (amounts, pick) => amounts.reduce((total, amount) => total + pick(amount), 0);

/** @param {Amount[]} amounts */
const addAmounts = (amounts) => ({
  value: sum(amounts, ({ value }) => value),
  base: sum(amounts, ({ base }) => base),
});

/** @param {Sums[]} all */
const addSums = (all) => ({ ...addAmounts(all), width: sum(all, ({ width }) => width) });

/** @type {(from: Sums, part: Sums) => Sums} */
const subtract = (from, part) => ({
  value: from.value - part.value,
  base: from.base - part.base,
  width: from.width - part.width,
});

/**
 * One frame for several of the same function, as yet without children.
 * @param {Frame[]} frames
 * @param {Frame | null} parent
 * @returns {Frame}
 */
function join(frames, parent) {
  const thins = frames.map(({ thin }) => thin);
  return {
    ...addSums(frames),
    func: frames[0]?.func ?? null,
    parent,
    children: [],
    depth: parent ? parent.depth + 1 : 0,
    start: 0,
    self: addAmounts(frames.map(({ self }) => self)),
    thin: { ...addSums(thins), count: sum(thins, ({ count }) => count) },
    isInlined: parent !== null && frames.every(({ isInlined }) => isInlined),
  };
}

/**
 * Gives `root` the descendants of all the frames that it was joined from.
 * @param {Frame} root
 * @param {Frame[]} sources
 */
function joinDescendants(root, sources) {
  const sourcesOf = new Map([[root, sources]]);
  walk(root, (frame) => {
    /** @type {Map<Frame['func'], Frame[]>} */
    const byFunction = new Map();
    for (const child of sourcesOf.get(frame)?.flatMap(({ children }) => children) ?? []) {
      const group = byFunction.get(child.func) ?? [];
      byFunction.set(child.func, group);
      group.push(child);
    }
    for (const group of byFunction.values()) {
      const child = join(group, frame);
      sourcesOf.set(child, group);
      frame.children.push(child);
    }
    frame.children.sort(
      (a, b) => b.width - a.width || (String(a.func?.name) < String(b.func?.name) ? -1 : 1),
    );
    let start = frame.start;
    for (const child of frame.children) {
      child.start = start;
      start += child.width;
    }
    return true;
  });
}

/**
 * The frames of a function that have none of its frames between them and `from`.
 * @param {Frame} from
 * @param {Frame['func']} func
 */
const visitsBelow = (from, func) =>
  findOutermost(from, (frame) => frame !== from && frame.func === func);

/**
 * A frame turned round, so that its caller is its only child.
 * @param {Frame} frame
 * @param {Sums} sums What it and all its callers count for.
 * @returns {Frame}
 */
function turnRound(frame, sums) {
  const caller = frame.parent?.func ? frame.parent : null;
  return {
    ...frame,
    ...sums,
    self: caller ? NOTHING : sums,
    thin: NOTHING,
    get children() {
      return caller ? [turnRound(caller, sums)] : [];
    },
  };
}

/**
 * A stack's callers are those of its innermost visit, so a visit gives up what deeper ones have.
 * @param {Frame[]} outermost
 */
function callersOf(outermost) {
  const chains = [];
  const pending = [...outermost];
  for (let visit = pending.pop(); visit; visit = pending.pop()) {
    const deeper = visitsBelow(visit, visit.func);
    const own = subtract(visit, addSums(deeper));
    if (own.width > 0) chains.push(turnRound(visit, own));
    for (const frame of deeper) pending.push(frame);
  }
  return chains;
}

/**
 * What the function has in frames that `whole` lacks is known from its row, and is shown as thin.
 * @param {import('./types.js').Tree} whole
 * @param {import('./types.js').Row} row
 * @param {{isInverted: boolean, hasNegatives: boolean}} manner
 * @returns {Pick<import('./types.js').Tree, 'root' | 'doubt'>}
 */
export function gatherAround(whole, { func, cum }, { isInverted, hasNegatives }) {
  const visits = visitsBelow(whole.root, func);
  const sources = isInverted ? callersOf(visits) : visits;
  const root = { ...join(sources, null), func };
  joinDescendants(root, sources);
  if (isComplete(whole.root)) return { root, doubt: '' };

  const { value, base } = subtract({ ...cum, width: 0 }, root);
  const unseen = { value, base, width: Math.abs(base) + Math.abs(base + value) };
  Object.assign(root, addSums([root, unseen]));
  root.thin = { ...addSums([root.thin, unseen]), count: root.thin.count + Math.sign(unseen.width) };

  // What is missing may be negative, and a thin callee may hide a deeper visit with other callers.
  if (hasNegatives || (isInverted && !visits.every(isComplete))) return { root, doubt: '≈' };
  return { root, doubt: isComplete(root) ? '' : '≥' };
}
