// What is collected and who pushes, the unhealthy first.

import { h } from '../dom.js';
import { formatNumber } from '../format.js';

/**
 * @typedef {object} Target
 * @property {'failing' | 'refused' | 'silent' | 'waiting' | 'up'} health
 * @property {string} name
 * @property {string} service
 * @property {string} problem
 * @property {boolean} pushes
 * @property {number} time Of its last fetch or push, or 0.
 */

/** @typedef {{now: number, targets: Target[], targetCount: number, upCount: number}} Targets */

/** @param {number} millis */
function formatAge(millis) {
  const seconds = Math.max(0, Math.round(millis / 1000));
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200
    ? `${Math.round(seconds / 60)} min ago`
    : `${Math.round(seconds / 3600)} h ago`;
}

/**
 * @param {Target} target
 * @param {number} now
 */
function row({ health, name, service, problem, pushes, time }, now) {
  return h(
    'tr',
    {},
    h(
      'th',
      { scope: 'row' },
      name,
      h('small', 'muted', service),
      problem && h('p', 'cause', problem),
    ),
    h('td', 'wide muted', pushes ? 'pushes' : 'collected'),
    h('td', 'amount', h('span', `health ${health}`, health)),
    h('td', 'age muted', time ? formatAge(now - time) : ''),
  );
}

/** @param {Targets} overview */
export function targetsSection({ now, targets, targetCount, upCount }) {
  const cut = targetCount > targets.length ? ` · the first ${targets.length} are shown` : '';
  const note = `${formatNumber(upCount)} of ${formatNumber(targetCount)} up${cut}`;
  const headings = h(
    'tr',
    {},
    h('th', {}, 'Target'),
    h('th', 'wide', 'How'),
    h('th', 'amount', 'Health'),
    h('th', 'age', 'Last contact'),
  );
  return h(
    'section',
    'targets',
    h('h2', {}, 'Targets', h('small', 'muted', note)),
    h(
      'table',
      {},
      h('thead', {}, headings),
      h('tbody', {}, ...targets.map((one) => row(one, now))),
    ),
  );
}
