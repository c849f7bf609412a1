// What is told of the lane or the call that is pointed at.

import { formatOffset, lengthOf } from '../data/offsets.js';
import { h } from '../dom.js';
import { formatPercent, formatValue, TIME_UNITS } from '../format.js';
import { placeOf, shortNames } from '../names.js';

/** @typedef {import('../data/times.js').Timeline} Timeline */

const TOLD_LABELS = ['state', 'wait_reason', 'syscall', 'lock', 'holder', 'gil'];
const TOLD_FRAMES = 8;

/** @param {number} nanos */
export const formatTime = (nanos) => formatValue(nanos, { units: TIME_UNITS });

/**
 * @param {{running: number, waiting: number, idle?: number, found?: number}} totals
 */
export function totalsTable({ running, waiting, idle = 0, found = 0 }) {
  const rows = Object.entries({ running, waiting, 'of that, idle': idle, found });
  return h(
    'table',
    {},
    ...rows.map(
      ([label, nanos]) =>
        nanos > 0 &&
        h(
          'tr',
          {},
          h('th', {}, label),
          h('td', 'strong', formatTime(nanos)),
          h('td', {}, formatPercent(nanos, running + waiting)),
        ),
    ),
  );
}

/**
 * Such as "blocked · syscall futex · holder worker-2".
 * @param {Timeline} timeline
 * @param {number} sample
 */
function describeState({ samples }, sample) {
  const labels = samples.labelSets[samples.labelSetOf[sample]];
  return TOLD_LABELS.flatMap((told) => labels.filter(([key]) => key === told))
    .map(([key, value]) => (key === 'state' ? value : `${key} ${value}`))
    .join(' · ');
}

/**
 * @param {Timeline} timeline
 * @param {number | undefined} sample
 * @param {string} time
 * @param {boolean} hasStack
 */
export function describeMoment(timeline, sample, time, hasStack) {
  if (sample === undefined) return null;
  const { pathTo, leaves, funcOf } = timeline.samples;
  const path = hasStack ? pathTo(leaves[sample]).reverse().map(funcOf) : [];
  const state = describeState(timeline, sample);
  if (!state && path.length === 0) return null;
  return h(
    'div',
    'moment',
    h('div', 'muted', `At ${time}: ${state}`),
    ...path
      .slice(0, TOLD_FRAMES)
      .map((func) => h('div', func.isOwn ? '' : 'muted', shortNames(func)[0])),
    path.length > TOLD_FRAMES && h('div', 'muted', '…'),
  );
}

/**
 * @param {import('./calls.js').Call} call
 * @param {Timeline} timeline
 */
export function describeCall(call, { resolution }) {
  const { func, from, until, waiting } = call;
  const [start, end] = [from, until].map((time) => formatOffset(time, Math.min(resolution, 1e6)));
  return [
    h('div', 'title', func.name),
    placeOf(func) && h('div', 'muted', placeOf(func)),
    h('div', {}, h('b', {}, formatTime(lengthOf(call))), ` from ${start} to ${end}`),
    waiting > 0 && totalsTable({ running: lengthOf(call) - waiting, waiting }),
  ];
}
