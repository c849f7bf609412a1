// A list of any length, of which only the rows in sight exist. One row is selected.

import { fill, h, handleKey, pointBelow } from '../dom.js';

const ROW_HEIGHT = 24;
const SPARE_ROWS = 10;

/**
 * @template T
 * @typedef {object} Behaviour
 * @property {string} label
 * @property {(item: T, point: {x: number, y: number}) => void} activate On a click, or Enter.
 * @property {(item: T, point: {x: number, y: number}) => void} openMenu
 * @property {(item: T) => Record<string, () => unknown>} [keys]
 */

/** @type {WeakMap<Element, Rows<any>>} */
const lists = new WeakMap();

/** @param {Element} element */
export const listAt = (element) => lists.get(element);

/** @template T */
export class Rows {
  /** @type {T[]} */
  #items = [];
  /** @type {(item: T) => HTMLElement} */
  #render = () => h('div');
  #selected = 0;
  #behaviour;
  #head = h('div', 'rows-head');
  #body = h('div', { class: 'rows-body', role: 'rowgroup', '--row-height': `${ROW_HEIGHT}px` });

  /** @param {Behaviour<T>} behaviour */
  constructor(behaviour) {
    this.#behaviour = behaviour;
    this.element = h(
      'div',
      {
        class: 'rows',
        role: 'grid',
        tabindex: 0,
        'aria-label': behaviour.label,
        onscroll: () => this.#draw(),
        onkeydown: (event) => this.#onKey(event),
      },
      this.#head,
      this.#body,
    );
    new ResizeObserver(() => this.#draw()).observe(this.element);
    lists.set(this.element, this);
  }

  get selected() {
    return this.#selected;
  }

  /**
   * @param {T[]} items
   * @param {(item: T) => HTMLElement} render
   * @param {HTMLElement[]} headings
   */
  show(items, render, ...headings) {
    this.#items = items;
    this.#render = render;
    this.#selected = Math.max(0, Math.min(this.#selected, items.length - 1));
    this.element.setAttribute('aria-rowcount', String(items.length));
    fill(this.#head, ...headings);
    this.#draw();
  }

  /**
   * Selects a row, and scrolls to it.
   * @param {number} index
   */
  select(index) {
    this.#selected = Math.max(0, Math.min(index, this.#items.length - 1));
    const top = this.#selected * ROW_HEIGHT;
    const lowest = top + ROW_HEIGHT + this.#head.offsetHeight - this.element.clientHeight;
    this.element.scrollTop = Math.min(top, Math.max(this.element.scrollTop, lowest));
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const count = Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const inSight = Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS;
    const first = Math.max(0, Math.min(inSight, this.#items.length - count));
    this.#body.style.height = `${this.#items.length * ROW_HEIGHT}px`;
    this.#body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    fill(
      this.#body,
      ...this.#items.slice(first, first + count).map((_, i) => this.#row(first + i)),
    );
  }

  /** @param {number} index */
  #row(index) {
    const item = this.#items[index];
    const row = this.#render(item);
    row.setAttribute('role', 'row');
    row.setAttribute('aria-rowindex', String(index + 1));
    row.setAttribute('aria-selected', String(index === this.#selected));
    /** @param {Behaviour<T>['activate']} act */
    const listener = (act) => (/** @type {MouseEvent} */ event) => {
      if (!getSelection()?.isCollapsed && event.type === 'click') return;
      event.preventDefault();
      this.select(index);
      act(item, event);
    };
    row.addEventListener('click', listener(this.#behaviour.activate));
    row.addEventListener('contextmenu', listener(this.#behaviour.openMenu));
    return row;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const item = this.#items[this.#selected];
    if (!item || event.target !== this.element) return;
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT) - 2;
    /** @param {number} step */
    const move = (step) => () => this.select(this.#selected + step);
    const point = () =>
      pointBelow(this.#body.querySelector('[aria-selected=true] .function') ?? this.#head);
    handleKey(event, {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      PageDown: move(page),
      PageUp: move(-page),
      Home: move(-Infinity),
      End: move(Infinity),
      Enter: () => this.#behaviour.activate(item, point()),
      m: () => this.#behaviour.openMenu(item, point()),
      ...this.#behaviour.keys?.(item),
    });
  }
}
