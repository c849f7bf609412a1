// Where the frames of a tree lie: in rows, and across them from 0 to 1.

import { descend } from '../data/tree.js';

/** @typedef {import('../data/types.js').Frame} Frame */
/** @typedef {import('../data/types.js').Tree} Tree */

/**
 * What is at one spot. Above a zoom there are only functions, without a frame. The thin children of
 * a frame share one spot.
 * @typedef {object} Spot
 * @property {number} row
 * @property {number} left
 * @property {number} right
 * @property {import('../data/types.js').Func | null} func
 * @property {Frame | null} frame
 * @property {boolean} isThin
 */

export class Layout {
  /** @type {Spot[][]} Each from left to right. */
  rows;

  /** @param {Tree} tree */
  constructor(tree) {
    this.tree = tree;
    this.rootRow = tree.path.length - 1;
    this.rows = tree.path
      .slice(0, -1)
      .map((func, row) => [{ row, left: 0, right: 1, func, frame: null, isThin: false }]);
    // A page of children fills the width.
    const { root, page } = tree;
    this.width = (page && root.children.reduce((sum, { width }) => sum + width, 0)) || root.width;
    for (let row = [this.#spotOf(root)]; row.length > 0; row = this.#rowBelow(row))
      this.rows.push(row);
  }

  /** @param {Spot[]} row */
  #rowBelow(row) {
    const { root, page } = this.tree;
    /** @type {Spot[]} */
    const below = [];
    row.forEach((spot) => {
      const { frame } = spot;
      if (!frame || spot.isThin) return;
      frame.children.forEach((child) => below.push(this.#spotOf(child)));
      if (frame.thin.count === 0 || (page && frame === root)) return;
      const left = frame.children.length ? below[below.length - 1].right : spot.left;
      const right = left + frame.thin.width / this.width;
      below.push({ row: spot.row + 1, left, right, func: null, frame, isThin: true });
    });
    return below;
  }

  /**
   * @param {Frame} frame
   * @returns {Spot}
   */
  #spotOf(frame) {
    const { root } = this.tree;
    const left = (frame.start - root.start) / this.width;
    const row = this.rootRow + frame.depth - root.depth;
    return {
      row,
      left,
      right: frame === root ? 1 : left + frame.width / this.width,
      func: frame.func,
      frame,
      isThin: false,
    };
  }

  /**
   * @param {number} row
   * @param {number} x
   */
  spotAt(row, x) {
    return this.rows[row]?.find(({ left, right }) => left <= x && x < right) ?? null;
  }

  /**
   * Where another zoom's root lies in this one, or null if it is no frame below this root.
   * @param {Tree} other
   */
  locate({ path }) {
    const keys = path.map((func) => func?.key);
    if (
      keys.length <= this.rootRow + 1 ||
      this.tree.path.some((func, i) => func?.key !== keys[i])
    ) {
      return null;
    }
    const spot = this.#spotOf(descend(this.tree.root, keys.slice(this.rootRow + 1)));
    return spot.row === path.length - 1 ? spot : null;
  }
}
