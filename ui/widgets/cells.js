// The pieces that rows of numbers are made of.

import { classes, h } from '../dom.js';
import { formatChange, formatShare, formatValue, toneOf } from '../format.js';
import { placeOf, shortPlaceOf } from '../names.js';

/** @typedef {import('../data/types.js').Summary} Summary */

/**
 * @param {string} text
 * @param {string} kind
 */
export function cell(text, kind = '') {
  return h(
    'span',
    { class: classes('number', text === '0' && 'zero', kind), role: 'gridcell' },
    text,
  );
}

/**
 * @param {number} value
 * @param {Summary} summary
 */
export function valueCell(value, summary) {
  return cell(formatChange(value, summary), toneOf(value, summary));
}

/**
 * A percentage, with a bar behind it.
 * @param {number} value
 * @param {Summary} summary
 */
export function shareCell(value, summary) {
  const share = summary.total ? Math.min(Math.abs(value / summary.total), 1) : 0;
  const kind = classes('number share', value === 0 && 'zero', toneOf(value, summary));
  return h(
    'span',
    { class: kind, role: 'gridcell', '--share': share },
    formatShare(value, summary),
  );
}

/**
 * The value and its share. In a diff, before and after come first.
 * @param {import('../data/types.js').Amount} amount
 * @param {Summary} summary
 */
export function amountCells({ value, base }, summary) {
  const sides = summary.isDiff ? [base, base + value] : [];
  return [
    ...sides.map((side) => cell(formatValue(side, summary), 'one-side')),
    valueCell(value, summary),
    shareCell(value, summary),
  ];
}

/**
 * A function's name, and more faintly where it is.
 * @param {import('../data/types.js').Func} func
 * @param {import('../dom.js').Child[]} badges
 */
export function nameParts(func, ...badges) {
  const place = func.name === func.symbol ? placeOf(func) : '';
  return [
    h('span', { class: 'function', title: func.name }, h('bdi', {}, func.name)),
    ...badges,
    place && h('span', { class: 'place', title: place }, shortPlaceOf(func)),
  ];
}

/**
 * @param {string} text
 * @param {string} kind
 */
export function badge(text, kind = '') {
  return h('span', classes('badge', kind), text);
}

/**
 * In place of a view that has nothing to show.
 * @param {string} title
 * @param {import('../dom.js').Child[]} content
 */
export function notice(title, ...content) {
  return h('div', 'notice', h('h2', {}, title), ...content.map((part) => part && h('p', {}, part)));
}
