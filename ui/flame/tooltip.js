// The numbers of the frame that is pointed at.

import { fill, h, placeNear } from '../dom.js';
import {
  describeThin,
  formatChange,
  formatGrowth,
  formatPercent,
  formatShare,
  formatSides,
  toneOf,
} from '../format.js';
import { placeOf } from '../names.js';
import * as state from '../state.js';

/** @typedef {import('../data/types.js').Summary} Summary */
/** @typedef {import('../data/types.js').Frame} Frame */
/** @typedef {{summary: Summary, isInverted: boolean, doubt: string, zoomed: Frame | null}} Setting */

const tooltip = h('div', { class: 'tooltip', role: 'status', hidden: true });

/**
 * @param {string} label
 * @param {import('../data/types.js').Amount} amount
 * @param {Summary} summary
 */
function amountRow(label, amount, summary) {
  const { value } = amount;
  const tone = toneOf(value, summary);
  return h(
    'tr',
    {},
    h('th', {}, label),
    summary.isDiff && h('td', {}, formatSides(amount, summary)),
    h('td', `strong ${tone}`, formatChange(value, summary)),
    h('td', tone, summary.isDiff ? formatGrowth(amount) : formatShare(value, summary)),
  );
}

/**
 * @param {Frame} frame
 * @param {Setting} setting
 */
function numbers(frame, { summary, isInverted, doubt, zoomed }) {
  const hasSelf = frame.func && !isInverted;
  const comparison = summary.isDiff
    ? `${formatShare(frame.value, summary)} of the total before`
    : !doubt &&
      zoomed &&
      zoomed !== frame &&
      `${formatPercent(frame.width, zoomed.width)} of the zoomed frame`;
  return [
    h(
      'table',
      {},
      amountRow(`${hasSelf ? 'cum' : 'value'} ${frame.parent ? doubt : ''}`, frame, summary),
      hasSelf && amountRow(`flat ${doubt}`, frame.self, summary),
    ),
    comparison && h('div', 'muted', comparison),
  ];
}

/**
 * @param {{x: number, y: number}} point
 * @param {import('./layout.js').Spot} spot
 * @param {Setting} setting
 */
export function showTooltip(point, { func, frame, isThin }, setting) {
  if (frame && isThin) {
    showDetails(
      point,
      h('div', 'title', describeThin(frame, setting.doubt)),
      h('table', {}, amountRow('together', frame.thin, setting.summary)),
      h(
        'div',
        'hint',
        state.isStandalone ? 'Left out of this file' : 'Too thin to draw here: click to open',
      ),
    );
  } else {
    const place = [func && placeOf(func), frame?.isInlined && 'inlined']
      .filter(Boolean)
      .join(' · ');
    showDetails(
      point,
      h('div', 'title', func?.name ?? 'all'),
      place && h('div', 'muted', place),
      ...(frame ? numbers(frame, setting) : []),
      func && h('div', 'hint', `Click to zoom${frame ? '' : ' out'} · right-click for more`),
    );
  }
}

/**
 * @param {{x: number, y: number}} point
 * @param {import('../dom.js').Child[]} content
 */
export function showDetails(point, ...content) {
  fill(tooltip, ...content);
  if (!tooltip.isConnected) document.body.append(tooltip);
  tooltip.hidden = false;
  placeNear(tooltip, point, 14);
}

export function hideTooltip() {
  tooltip.hidden = true;
}
