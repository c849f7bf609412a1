// A window on a drawing, with pan and zoom by mouse, buttons and keys. The URL holds its place as
// ID_X_Y_SCALE: the drawing's id, and the point of it that is in the middle of the window.

import { h, handleKey } from '../dom.js';
import * as state from '../state.js';

const STEP = 1.4;
const PAN_PIXELS = 80;
const LEGIBLE_SCALE = 0.65;
const MARGIN = 16;
const CLICK_PIXELS = 4;
const SCALES = { least: 0.02, most: 8 };
const REST_MILLISECONDS = 150; // Browsers limit how often the URL may change.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {scale: number}} Place */

/** @param {number} scale */
const limitScale = (scale) => Math.min(Math.max(scale, SCALES.least), SCALES.most);

export class Viewport {
  #svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  /** @type {SVGGElement | null} */
  #drawing = null;
  #id = '';
  #at = { x: 0, y: 0, scale: 1 };
  #parameter;
  #known = ''; // The parameter, as last read or written.
  #timer = 0;

  /**
   * @param {string} label
   * @param {string} parameter The one that holds its place.
   * @param {(target: Element, point: Point) => void} onClick
   */
  constructor(label, parameter, onClick) {
    this.#parameter = parameter;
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
        onfocusin: ({ target }) => target.matches('g:focus-visible') && this.reveal(target),
      },
      this.#svg,
      h(
        'div',
        'segments',
        button('−', 'Zoom out', () => this.#zoom(1 / STEP)),
        button('Fit', 'Fit the window', () => this.#moveTo(this.#fitting())),
        button('+', 'Zoom in', () => this.#zoom(STEP)),
      ),
    );
    new ResizeObserver(() => this.#draw(this.#at)).observe(this.element);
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
        const { left, top, width, height } = this.#svg.getBoundingClientRect();
        const fixed = { x: event.x - left - width / 2, y: event.y - top - height / 2 };
        const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
        this.#zoom(STEP ** (-pixels / 150), fixed);
      },
      { passive: false },
    );
  }

  /**
   * Returns whether it shows just that already.
   * @param {SVGGElement} drawing
   * @param {string} id A place in the URL that has another id is ignored.
   * @param {SVGGElement | null} landmark What to show if the whole would be too small to read.
   */
  show(drawing, id, landmark) {
    const wanted = state.get(this.#parameter);
    if (drawing === this.#drawing && wanted === this.#known) return true;
    clearTimeout(this.#timer);
    [this.#drawing, this.#id, this.#known] = [drawing, id, wanted];
    this.#svg.replaceChildren(drawing);

    const [wantedId, ...numbers] = wanted.split('_');
    const [x, y, scale] = numbers.map(Number);
    const isUsable = wantedId === id && [x, y, scale].every(Number.isFinite);
    this.#draw(isUsable ? { x, y, scale: limitScale(scale) } : this.#startAt(drawing, landmark));
    return false;
  }

  /**
   * Moves to a part of the drawing, unless it can be read where it is.
   * @param {SVGGElement} part
   */
  reveal(part) {
    const [box, room] = [part.getBoundingClientRect(), this.element.getBoundingClientRect()];
    const isInside =
      box.left >= room.left &&
      box.right <= room.right &&
      box.top >= room.top &&
      box.bottom <= room.bottom;
    if (isInside && this.#at.scale >= LEGIBLE_SCALE) return;
    const { x, y, width, height } = part.getBBox();
    const scale = Math.max(this.#at.scale, LEGIBLE_SCALE);
    this.#moveTo({ x: x + width / 2, y: y + height / 2, scale });
  }

  /**
   * @param {SVGGElement} drawing
   * @param {SVGGElement | null} landmark
   * @returns {Place}
   */
  #startAt(drawing, landmark) {
    const whole = this.#fitting();
    if (!landmark || whole.scale >= LEGIBLE_SCALE) return whole;

    // The window goes to the landmark, but not beyond the drawing's edge.
    const [all, mark] = [drawing.getBBox(), landmark.getBBox()];
    /** @type {(start: 'x' | 'y', size: 'width' | 'height', room: number) => number} */
    const centre = (start, size, room) => {
      const half = Math.min((room / 2 - MARGIN) / LEGIBLE_SCALE, all[size] / 2);
      const wanted = mark[start] + mark[size] / 2;
      return Math.min(Math.max(wanted, all[start] + half), all[start] + all[size] - half);
    };
    return {
      x: centre('x', 'width', this.element.clientWidth),
      y: centre('y', 'height', this.element.clientHeight),
      scale: LEGIBLE_SCALE,
    };
  }

  /** @returns {Place} */
  #fitting() {
    if (!this.#drawing) return this.#at;
    const { x, y, width, height } = this.#drawing.getBBox();
    const { clientWidth, clientHeight } = this.element;
    const scale = Math.min(
      (clientWidth - 2 * MARGIN) / width,
      (clientHeight - 2 * MARGIN) / height,
      1.3,
    );
    return { x: x + width / 2, y: y + height / 2, scale };
  }

  /** @param {Place} at */
  #draw(at) {
    this.#at = at;
    const { clientWidth: width, clientHeight: height } = this.element;
    this.#drawing?.setAttribute(
      'transform',
      `translate(${width / 2} ${height / 2}) scale(${at.scale}) translate(${-at.x} ${-at.y})`,
    );
  }

  /** @param {Place} at */
  #moveTo(at) {
    this.#draw(at);
    clearTimeout(this.#timer);
    const link = state.link({});
    this.#timer = setTimeout(() => {
      if (state.link({}) !== link) return; // The reader has gone on.
      this.#known = [this.#id, Math.round(at.x), Math.round(at.y), at.scale.toFixed(3)].join('_');
      state.set({ [this.#parameter]: this.#known }, { isMinor: true });
    }, REST_MILLISECONDS);
  }

  /**
   * @param {Place} from
   * @param {Point} pixels
   */
  #pan({ x, y, scale }, pixels) {
    this.#moveTo({ x: x + pixels.x / scale, y: y + pixels.y / scale, scale });
  }

  /**
   * @param {number} factor
   * @param {Point} fixed What stays where it is, in pixels from the middle.
   */
  #zoom(factor, fixed = { x: 0, y: 0 }) {
    const { x, y, scale: old } = this.#at;
    const scale = limitScale(old * factor);
    const shift = 1 / old - 1 / scale;
    this.#moveTo({ x: x + fixed.x * shift, y: y + fixed.y * shift, scale });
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
      if (hasMoved) this.#pan(from, { x: press.x - x, y: press.y - y });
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
      this.#pan(this.#at, { x: right * PAN_PIXELS, y: down * PAN_PIXELS });
    handleKey(event, {
      ArrowLeft: pan(-1, 0),
      ArrowRight: pan(1, 0),
      ArrowUp: pan(0, -1),
      ArrowDown: pan(0, 1),
      '+': () => this.#zoom(STEP),
      '=': () => this.#zoom(STEP),
      '-': () => this.#zoom(1 / STEP),
      0: () => this.#moveTo(this.#fitting()),
    });
  }
}
