// The mouse over the lanes and the chart: a drag picks a range, and the wheel zooms and pans.

import { lengthOf, within } from '../data/offsets.js';
import { hideTooltip } from '../flame/tooltip.js';

/** @typedef {import('../data/offsets.js').Range} Range */
/** @typedef {'range' | 'base'} Side */

/**
 * @typedef {object} Picker
 * @property {(side: Side) => Range | null} get
 * @property {(side: Side, range: Range | null) => void} preview Null ends the preview.
 * @property {(side: Side, range: Range) => void} set
 * @property {boolean} hasBase Whether Shift picks one.
 */

const SLACK_PIXELS = 4;
const PIXELS_TO_DOUBLE = 200;
const LINE_PIXELS = 30;

/**
 * @param {HTMLElement} element
 * @param {import('./axis.js').Axis} axis
 * @param {Picker} picker
 */
export function listenForDrags(element, axis, picker) {
  /** @type {{x: number, side: Side, anchor: number, pans: boolean} | null} */
  let drag = null;

  /** @param {number} x */
  const roundTimeAt = (x) => Math.round(axis.timeAt(x) / axis.precision) * axis.precision;
  /** @type {(event: PointerEvent) => Side} */
  const sideOf = ({ shiftKey }) => (shiftKey && picker.hasBase ? 'base' : 'range');
  /**
   * If one edge of the range is under the pointer, the other.
   * @param {PointerEvent} event
   */
  const oppositeEdge = (event) => {
    const { from = NaN, until = NaN } = picker.get(sideOf(event)) ?? {};
    /** @param {number} time */
    const isNear = (time) => Math.abs(axis.screenXOf(time) - event.x) <= SLACK_PIXELS;
    if (isNear(until) && until < axis.extent.until) return from;
    return isNear(from) && from > axis.extent.from ? until : undefined;
  };
  /** @type {(anchor: number, x: number) => Range} */
  const rangeTo = (anchor, x) => {
    const time = Math.min(Math.max(roundTimeAt(x), axis.window.from), axis.window.until);
    const [from, until] = [Math.min(anchor, time), Math.max(anchor, time)].map(Math.round);
    return within({ from, until }, axis.extent);
  };

  element.addEventListener('pointerdown', (event) => {
    const { x, button, altKey } = event;
    if (button > 1 || !axis.isInSight(axis.timeAt(x))) return;
    const anchor = oppositeEdge(event) ?? roundTimeAt(x);
    drag = { x, side: sideOf(event), anchor, pans: button === 1 || altKey };
  });
  element.addEventListener('pointermove', (event) => {
    if (!event.buttons) drag = null;
    if (!drag) return element.classList.toggle('is-at-edge', oppositeEdge(event) !== undefined);
    if (!element.hasPointerCapture(event.pointerId)) {
      if (Math.abs(event.x - drag.x) < SLACK_PIXELS) return;
      element.setPointerCapture(event.pointerId);
    }
    if (!drag.pans) return picker.preview(drag.side, rangeTo(drag.anchor, event.x));
    axis.pan((drag.x - event.x) / axis.width);
    drag.x = event.x;
  });
  element.addEventListener('pointerup', ({ x, pointerId }) => {
    if (drag && !drag.pans && element.hasPointerCapture(pointerId)) {
      const range = rangeTo(drag.anchor, x);
      if (lengthOf(range) > 0) picker.set(drag.side, range);
      else picker.preview(drag.side, null);
    }
    drag = null;
  });
  element.addEventListener('pointercancel', () => {
    if (drag) picker.preview(drag.side, null);
    drag = null;
  });
}

/**
 * A pinch comes as a wheel with Ctrl. The plain wheel scrolls, but over the ruler it zooms.
 * @param {HTMLElement} element
 * @param {import('./axis.js').Axis} axis
 * @param {HTMLElement} ruler
 */
export function listenForWheel(element, axis, ruler) {
  /** @param {WheelEvent} event */
  const onWheel = (event) => {
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
    const [across, down] = [event.deltaX * scale, event.deltaY * scale];
    const isOnRuler = event.target instanceof Node && ruler.contains(event.target);
    const time = axis.timeAt(event.x);
    if (event.shiftKey || Math.abs(across) > Math.abs(down))
      axis.pan((across || down) / axis.width);
    else if (event.ctrlKey || event.metaKey || isOnRuler)
      axis.zoom(2 ** (-down / PIXELS_TO_DOUBLE), axis.isInSight(time) ? time : undefined);
    else return;
    hideTooltip();
    event.preventDefault();
  };
  element.addEventListener('wheel', onWheel, { passive: false });
}
