// A window on a drawing, with pan and zoom by mouse, buttons and keys.

import { h, handleKey } from '../dom.js';

const STEP = 1.4;
const PAN_PIXELS = 80;
const LEGIBLE_SCALE = 0.65;
const MARGIN = 16;
const CLICK_PIXELS = 4;

/** @typedef {{x: number, y: number}} Point */

export class Viewport {
  #svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  /** @type {SVGGElement | null} */
  #drawing = null;
  #at = { x: 0, y: 0, scale: 1 };

  /**
   * @param {string} label
   * @param {(target: Element, point: Point) => void} onClick
   */
  constructor(label, onClick) {
    /** @type {(text: string, title: string, onclick: () => void) => HTMLElement} */
    const button = (text, title, onclick) =>
      h('button', { title, 'aria-label': title, onclick }, text);
    this.element = h(
      'div',
      {
        class: 'viewport',
        role: 'application',
        tabindex: 0,
        'aria-label': label,
        onkeydown: (event) => this.#onKey(event),
      },
      this.#svg,
      h(
        'div',
        'segments',
        button('−', 'Zoom out', () => this.#zoom(1 / STEP)),
        button('Fit', 'Fit the window', () => this.#fit()),
        button('+', 'Zoom in', () => this.#zoom(STEP)),
      ),
    );
    this.#svg.addEventListener(
      'pointerdown',
      (event) => event.button === 0 && this.#drag(event, onClick),
    );
    this.#svg.addEventListener('contextmenu', (event) => {
      event.preventDefault();
      onClick(/** @type {Element} */ (event.target), event);
    });
    this.#svg.addEventListener(
      'wheel',
      (event) => {
        event.preventDefault();
        const { left, top } = this.#svg.getBoundingClientRect();
        const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
        this.#zoom(STEP ** (-pixels / 150), { x: event.x - left, y: event.y - top });
      },
      { passive: false },
    );
  }

  /**
   * @param {SVGGElement} drawing
   * @param {SVGGElement | null} landmark What to show if the whole would be too small to read.
   */
  show(drawing, landmark) {
    if (drawing === this.#drawing) return;
    this.#drawing = drawing;
    this.#svg.replaceChildren(drawing);
    this.#fit();
    if (!landmark || this.#at.scale >= LEGIBLE_SCALE) return;

    // The window goes to the landmark, but not beyond the drawing's edge.
    const [all, mark] = [drawing.getBBox(), landmark.getBBox()];
    /** @type {(start: 'x' | 'y', size: 'width' | 'height', room: number) => number} */
    const centre = (start, size, room) => {
      const half = Math.min((room / 2 - MARGIN) / LEGIBLE_SCALE, all[size] / 2);
      const wanted = mark[start] + mark[size] / 2;
      const middle = Math.min(Math.max(wanted, all[start] + half), all[start] + all[size] - half);
      return room / 2 - middle * LEGIBLE_SCALE;
    };
    const { clientWidth, clientHeight } = this.element;
    this.#moveTo({
      x: centre('x', 'width', clientWidth),
      y: centre('y', 'height', clientHeight),
      scale: LEGIBLE_SCALE,
    });
  }

  /** @param {{x: number, y: number, scale: number}} at */
  #moveTo(at) {
    this.#at = at;
    this.#drawing?.setAttribute('transform', `translate(${at.x} ${at.y}) scale(${at.scale})`);
  }

  #fit() {
    if (!this.#drawing) return;
    const { x, y, width, height } = this.#drawing.getBBox();
    const { clientWidth, clientHeight } = this.element;
    const scale = Math.min(
      (clientWidth - 2 * MARGIN) / width,
      (clientHeight - 2 * MARGIN) / height,
      1.3,
    );
    this.#moveTo({
      x: clientWidth / 2 - (x + width / 2) * scale,
      y: clientHeight / 2 - (y + height / 2) * scale,
      scale,
    });
  }

  /**
   * @param {number} factor
   * @param {Point} fixed The point that stays where it is.
   */
  #zoom(factor, fixed = { x: this.element.clientWidth / 2, y: this.element.clientHeight / 2 }) {
    const { x, y, scale: old } = this.#at;
    const scale = Math.min(Math.max(old * factor, 0.02), 8);
    this.#moveTo({
      x: fixed.x - ((fixed.x - x) * scale) / old,
      y: fixed.y - ((fixed.y - y) * scale) / old,
      scale,
    });
  }

  /**
   * @param {PointerEvent} press
   * @param {(target: Element, point: Point) => void} onClick
   */
  #drag(press, onClick) {
    const from = this.#at;
    const target = /** @type {Element} */ (press.target);
    let hasMoved = false;
    this.#svg.setPointerCapture(press.pointerId);
    this.#svg.onpointermove = ({ x, y }) => {
      hasMoved ||= Math.hypot(x - press.x, y - press.y) > CLICK_PIXELS;
      if (hasMoved) this.#moveTo({ ...from, x: from.x + x - press.x, y: from.y + y - press.y });
    };
    this.#svg.onlostpointercapture = () => {
      this.#svg.onpointermove = null;
      if (!hasMoved) onClick(target, press);
    };
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    /** @param {number} right @param {number} down */
    const pan = (right, down) => () =>
      this.#moveTo({
        ...this.#at,
        x: this.#at.x - right * PAN_PIXELS,
        y: this.#at.y - down * PAN_PIXELS,
      });
    handleKey(event, {
      ArrowLeft: pan(-1, 0),
      ArrowRight: pan(1, 0),
      ArrowUp: pan(0, -1),
      ArrowDown: pan(0, 1),
      '+': () => this.#zoom(STEP),
      '=': () => this.#zoom(STEP),
      '-': () => this.#zoom(1 / STEP),
      0: () => this.#fit(),
    });
  }
}
