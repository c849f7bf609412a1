// Ways through a call tree. A zoom is the keys of the functions below the root, joined by dots.
// One that ends in ~N shows a page of that frame's children, from the Nth widest on.

/** @typedef {import('./types.js').Frame} Frame */
/** @typedef {import('./types.js').Func} Func */
/** @typedef {import('./types.js').Tree} Tree */

export const PAGE_FRAMES = 50;

/**
 * @param {(Func | null)[]} path
 * @param {number} first
 */
export const pageOf = (path, first) => `${zoomOf(path)}~${first}`;

/** @param {(Func | null)[]} path */
export function zoomOf(path) {
  return path
    .slice(1)
    .map((func) => func?.key)
    .join('.');
}

/**
 * @param {Tree} tree
 * @param {Frame} frame
 */
export function pathTo(tree, frame) {
  const below = [];
  for (let at = frame; at !== tree.root && at.parent; at = at.parent) below.push(at.func);
  return tree.path.concat(below.reverse());
}

/**
 * The frame that some keys lead to, or the last that is there on the way.
 * @param {Frame} from
 * @param {(string | undefined)[]} keys
 */
export function descend(from, keys) {
  let frame = from;
  for (const key of keys) {
    const child = frame.children.find(({ func }) => func?.key === key);
    if (!child) break;
    frame = child;
  }
  return frame;
}

/**
 * Visits each frame before its children, from left to right.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} visit Returns whether to visit the children.
 */
export function walk(root, visit) {
  const pending = [root];
  for (let frame = pending.pop(); frame; frame = pending.pop()) {
    if (!visit(frame)) continue;
    for (let i = frame.children.length - 1; i >= 0; i--) pending.push(frame.children[i]);
  }
}

/**
 * The frames that pass a test, but for those below one that does.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} test
 */
export function findOutermost(root, test) {
  /** @type {Frame[]} */
  const found = [];
  walk(root, (frame) => {
    const passes = test(frame);
    if (passes) found.push(frame);
    return !passes;
  });
  return found;
}

/** @param {Frame} root */
export function isComplete(root) {
  let hasAll = true;
  walk(root, (frame) => (hasAll &&= frame.thin.count === 0));
  return hasAll;
}
