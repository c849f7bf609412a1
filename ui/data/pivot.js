// The callers or the callees of one function, gathered from the tree of a whole profile.

import { isComplete, walk } from './tree.js';

/** @typedef {import('./types.js').Amount} Amount */
/** @typedef {import('./types.js').Frame} Frame */

/** @typedef {Amount & {width: number}} Sums */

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
 * As on the server, a stack counts from its first visit to the function. What the function has in
 * frames that `whole` lacks is known from its row, and joins the root's thin frames.
 * @param {import('./types.js').Tree} whole Top down for the callees, inverted for the callers.
 * @param {import('./types.js').Row} row
 * @param {import('./types.js').Summary} summary
 */
export function gatherAround(whole, { func, cum }, { hasNegatives }) {
  /** @type {Frame[]} */
  const visits = [];
  walk(whole.root, (frame) => {
    if (frame.func === func) visits.push(frame);
    return frame.func !== func;
  });
  const root = { ...join(visits, null), func };
  joinDescendants(root, visits);
  if (isComplete(whole.root)) return { root, isExact: true };

  const [value, base] = [cum.value - root.value, cum.base - root.base];
  const unseen = { value, base, width: Math.abs(base) + Math.abs(base + value) };
  Object.assign(root, addSums([root, unseen]));
  root.thin = { ...addSums([root.thin, unseen]), count: root.thin.count + Math.sign(unseen.width) };
  // Where values can cancel, a sum of 0 does not show that nothing is missing.
  return { root, isExact: !hasNegatives && isComplete(root) };
}
