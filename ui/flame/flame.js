// One flame graph: scrolling, pointing, the keyboard, and the glide from one zoom to the next.

import { pageOf, pathTo, zoomOf } from '../data/tree.js';
import { h, handleKey } from '../dom.js';
import * as state from '../state.js';
import { openFunctionMenu } from '../widgets/function_menu.js';
import { createPalette } from './colours.js';
import { Layout } from './layout.js';
import { paint, ROW_HEIGHT } from './paint.js';
import { hideTooltip, showTooltip } from './tooltip.js';

/** @typedef {import('./colours.js').Palette} Palette */
/** @typedef {import('./layout.js').Spot} Spot */
/** @typedef {import('../data/types.js').Context} Context */

const GLIDE_MILLISECONDS = 160;
const WHOLE = { left: 0, right: 1 };

export class Flame {
  /** @type {HTMLElement} */
  element;
  #canvas = h('canvas');
  #sheet = h('div', 'flame-sheet', this.#canvas);
  #parameter;
  #growsUp;
  /** @type {{layout: Layout, context: Context, isInverted: boolean, palette: Palette} | null} */
  #shown = null;
  /** @type {Spot | null} */
  #current = null;
  #glide = { from: WHOLE, start: -Infinity };
  #isPaintPending = false;
  #paintedSize = { width: 0, height: 0 };

  /**
   * @param {string} label
   * @param {string} parameter The one that holds its zoom.
   * @param {{growsUp?: boolean}} manner
   */
  constructor(label, parameter, { growsUp = false } = {}) {
    this.#parameter = parameter;
    this.#growsUp = growsUp;
    this.element = h(
      'div',
      {
        class: 'flame',
        role: 'application',
        tabindex: 0,
        'aria-label': label,
        onscroll: () => this.#schedulePaint(),
        onmousemove: (event) => this.#point(this.#spotUnder(event), event),
        onmouseleave: () => this.#point(null),
        onblur: () => this.#point(null),
        onclick: (event) => this.#zoom(this.#spotUnder(event)),
        oncontextmenu: (event) =>
          this.#openMenu(this.#spotUnder(event), event) && event.preventDefault(),
        onkeydown: (event) => this.#onKey(event),
      },
      this.#sheet,
    );
    new ResizeObserver(() => {
      const { clientWidth, clientHeight } = this.element;
      if (this.#paintedSize.width !== clientWidth || this.#paintedSize.height !== clientHeight)
        this.#paint();
    }).observe(this.element);
  }

  /**
   * @param {import('../data/types.js').Tree} tree
   * @param {Context} context
   * @param {boolean} isInverted
   * @param {Set<import('../data/types.js').Frame['thin']>} thinMatches
   */
  show(tree, context, isInverted, thinMatches) {
    const old = this.#shown?.layout;
    const layout = old?.tree.root === tree.root ? old : new Layout(tree);
    this.#shown = { layout, context, isInverted, palette: createPalette(context, thinMatches) };
    this.#sheet.style.height = `${layout.rows.length * ROW_HEIGHT}px`;
    if (layout !== old) {
      this.#point(null);
      this.#startGlide(old, layout);
    }
    if (layout !== old || this.#growsUp) this.#reveal(layout.rootRow, 2 / 3);
    this.#paint();
  }

  /**
   * @param {Layout | undefined} old
   * @param {Layout} layout
   */
  #startGlide(old, layout) {
    if (!old || matchMedia('(prefers-reduced-motion)').matches) return;
    const inner = old.locate(layout.tree);
    const width = inner ? inner.right - inner.left : 1;
    const from = inner
      ? { left: -inner.left / width, right: (1 - inner.left) / width }
      : layout.locate(old.tree);
    if (from) this.#glide = { from, start: performance.now() };
  }

  // The widths of frames change evenly, so it is the window's inverse that is blended.
  #window() {
    const { from, start } = this.#glide;
    const time = (performance.now() - start) / GLIDE_MILLISECONDS;
    if (time >= 1) return WHOLE;
    this.#schedulePaint();
    const rest = (1 - time) ** 3;
    const scale = 1 + (1 / (from.right - from.left) - 1) * rest;
    const left = ((from.left / (from.right - from.left)) * rest) / scale;
    return { left, right: left + 1 / scale };
  }

  // How far the first row is scrolled out of sight.
  get #offset() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    return this.#growsUp ? scrollHeight - clientHeight - scrollTop : scrollTop;
  }

  /** @param {number} row */
  #topOf(row) {
    const distance = row * ROW_HEIGHT - this.#offset;
    return this.#growsUp ? this.element.clientHeight - distance - ROW_HEIGHT : distance;
  }

  /**
   * @param {number} row
   * @param {number} room The share of the height to keep free beyond the row.
   */
  #reveal(row, room) {
    const { scrollHeight, clientHeight } = this.element;
    const least = (row + 1) * ROW_HEIGHT - clientHeight * (1 - room);
    const offset = Math.min(Math.max(this.#offset, least), Math.max(row - 2, 0) * ROW_HEIGHT);
    this.element.scrollTop = this.#growsUp ? scrollHeight - clientHeight - offset : offset;
  }

  #schedulePaint() {
    if (this.#isPaintPending) return;
    this.#isPaintPending = true;
    requestAnimationFrame(() => {
      this.#isPaintPending = false;
      this.#paint();
    });
  }

  #paint() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.#shown || !width) return;
    const { layout, context, palette } = this.#shown;
    this.#paintedSize = { width, height };
    const rootTop = this.#topOf(0);
    const first = Math.max(0, Math.floor(this.#offset / ROW_HEIGHT));
    paint(
      this.#canvas,
      { width, height },
      {
        rows: layout.rows.slice(first, first + height / ROW_HEIGHT + 2),
        topOf: (row) => rootTop + row * (this.#growsUp ? -ROW_HEIGHT : ROW_HEIGHT),
        window: this.#window(),
        palette,
        summary: context.summary,
        doubt: layout.tree.doubt,
        current: this.#current,
      },
    );
  }

  /** @param {MouseEvent} event */
  #spotUnder({ x, y }) {
    const { left, top } = this.element.getBoundingClientRect();
    const distance = this.#growsUp ? top + this.element.clientHeight - y : y - top;
    const row = Math.floor((distance + this.#offset) / ROW_HEIGHT);
    return this.#shown?.layout.spotAt(row, (x - left) / this.element.clientWidth) ?? null;
  }

  /** @param {Spot} spot */
  #pointOf(spot) {
    const { left, top } = this.element.getBoundingClientRect();
    return {
      x: left + spot.left * this.element.clientWidth,
      y: top + this.#topOf(spot.row) + ROW_HEIGHT / 2,
    };
  }

  /**
   * @param {Spot | null} spot
   * @param {{x: number, y: number}} [point]
   */
  #point(spot, point) {
    if (spot !== this.#current) this.#schedulePaint();
    this.#current = spot;
    this.element.classList.toggle('is-pointing', spot !== null);
    if (!spot || !this.#shown) return hideTooltip();
    const { layout, context, isInverted } = this.#shown;
    const zoomed = layout.rootRow > 0 ? layout.tree.root : null;
    showTooltip(point ?? this.#pointOf(spot), spot, {
      summary: context.summary,
      isInverted,
      doubt: layout.tree.doubt,
      zoomed,
    });
  }

  /** @param {Spot | null | undefined} spot */
  #zoom(spot) {
    const tree = this.#shown?.layout.tree;
    if (!spot || !tree) return;
    const path = spot.frame ? pathTo(tree, spot.frame) : tree.path.slice(0, spot.row + 1);
    // A zoom cannot widen the thin children of the frame that fills the width already.
    const opensPage = spot.isThin && spot.frame === tree.root && !state.isStandalone;
    const zoom = opensPage ? pageOf(path, tree.root.children.length) : zoomOf(path);
    state.set({ [this.#parameter]: zoom });
  }

  /**
   * @param {Spot | null} spot
   * @param {{x: number, y: number}} point
   */
  #openMenu(spot, point) {
    if (!spot?.func) return false;
    hideTooltip();
    openFunctionMenu(point, spot.func);
    return true;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!this.#shown) return;
    const { rows, rootRow } = this.#shown.layout;
    const spot = this.#current ?? rows[rootRow][0];
    /** @param {Spot | undefined} next */
    const moveTo = (next) => () => {
      const target = next ?? spot;
      this.#reveal(target.row, 0);
      this.#point(target);
    };
    const middle = (spot.left + spot.right) / 2;
    const parent = rows[spot.row - 1]?.find(({ right }) => right > middle);
    const child = rows[spot.row + 1]?.find(
      ({ left, right }) => (left + right) / 2 > spot.left && (left + right) / 2 < spot.right,
    );
    const place = rows[spot.row].indexOf(spot);
    handleKey(event, {
      ArrowUp: moveTo(this.#growsUp ? child : parent),
      ArrowDown: moveTo(this.#growsUp ? parent : child),
      ArrowLeft: moveTo(rows[spot.row][place - 1]),
      ArrowRight: moveTo(rows[spot.row][place + 1]),
      Enter: () => this.#zoom(spot),
      Backspace: () => this.#zoom(rows[rootRow - 1]?.[0]),
      Escape: rootRow > 0 ? () => this.#zoom(rows[0][0]) : undefined,
      m: () => this.#openMenu(spot, this.#pointOf(spot)),
    });
  }
}
