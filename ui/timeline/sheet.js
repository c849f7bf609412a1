// Rows that scroll, on a canvas that only covers those in sight.

import { h } from '../dom.js';
import { penFor } from '../flame/paint.js';

export class Sheet {
  /** @type {HTMLElement} */
  element;
  #canvas = h('canvas');
  #rows = h('div', 'sheet-rows', this.#canvas);
  #rowHeight;

  /**
   * @param {number} rowHeight
   * @param {Record<string, import('../dom.js').Attribute>} attributes
   * @param {HTMLElement[]} children They scroll with the rows.
   */
  constructor(rowHeight, attributes, ...children) {
    this.#rowHeight = rowHeight;
    this.#rows.append(...children);
    this.element = h('div', { tabindex: 0, ...attributes }, this.#rows);
  }

  /** @param {number} count */
  setRows(count) {
    this.element.style.setProperty('--rows-height', `${count * this.#rowHeight}px`);
  }

  /** @param {number} y On the screen. */
  rowAt(y) {
    return Math.floor((y - this.#rows.getBoundingClientRect().top) / this.#rowHeight);
  }

  /** @param {number} row */
  screenYOf(row) {
    return this.#rows.getBoundingClientRect().top + (row + 0.5) * this.#rowHeight;
  }

  /** @param {number} row */
  reveal(row) {
    const { scrollTop, clientHeight } = this.element;
    const least = (row + 1) * this.#rowHeight - clientHeight;
    this.element.scrollTop = Math.min(Math.max(scrollTop, least), row * this.#rowHeight);
  }

  /**
   * Clears the canvas. Returns its pen, and the rows in sight with their tops.
   * @param {number} width
   */
  begin(width) {
    const { scrollTop, clientHeight: height } = this.element;
    const rows = [];
    for (let row = Math.floor(scrollTop / this.#rowHeight); ; row++) {
      const top = Math.round(row * this.#rowHeight - scrollTop);
      if (top >= height) return { pen: penFor(this.#canvas, { width, height }), rows };
      rows.push({ row, top });
    }
  }
}
