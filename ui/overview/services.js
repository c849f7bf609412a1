// The services by cost, each with a small chart and its change against the period before.

import { h } from '../dom.js';
import { formatCount, formatNumber, formatValue } from '../format.js';
import { printSelector } from '../selector.js';
import * as state from '../state.js';
import { notice } from '../widgets/cells.js';

/**
 * A level is the total for snapshots, and else the total per second. It is null for a time in which
 * the service sent nothing.
 * @typedef {object} Service
 * @property {string} key The label that names it.
 * @property {string} name
 * @property {string} kind Its label `profile`.
 * @property {number | null} level
 * @property {number | null} before
 * @property {(number | null)[]} levels
 * @property {number} seconds How long it was live.
 * @property {number} series
 */

/**
 * @typedef {object} Costs
 * @property {number} period In milliseconds.
 * @property {string} type
 * @property {boolean} isSnapshot
 * @property {import('../data/types.js').Units} units
 * @property {string[]} keys The labels that name a service. The first that a series has counts.
 * @property {Service[]} services
 * @property {number} serviceCount
 * @property {number} total Of level times seconds.
 * @property {number} leftOut
 */

// A smaller change is mostly noise, and gets no colour.
const NOTABLE_CHANGE = 0.05;

/**
 * @param {number} level
 * @param {Costs} costs
 */
function formatLevel(level, costs) {
  const second = costs.units.find(([unit]) => unit === 's');
  if (costs.type !== 'cpu' || !second)
    return formatValue(level, costs) + (costs.isSnapshot ? '' : '/s');
  const cores = level / second[1];
  return `${cores && cores < 0.1 ? cores.toPrecision(2) : formatNumber(cores, 2)} cores`;
}

/**
 * @param {Service} service
 * @param {Costs} costs
 */
function chart({ levels }, costs) {
  const peak = Math.max(0, ...levels.map((level) => level ?? 0));
  const label = `At most ${formatLevel(peak, costs)}`;
  const bars = levels.map((level) =>
    h('i', { class: level === null && 'gap', '--height': peak && level ? level / peak : 0 }),
  );
  return h('span', { class: 'spark', role: 'img', 'aria-label': label, title: label }, ...bars);
}

/**
 * As a query gives a time, such as now-2h.
 * @param {number} millis
 */
function ago(millis) {
  const units = Object.entries({ d: 86400e3, h: 3600e3, m: 60e3, s: 1e3 });
  const [unit, size] = units.find(([, length]) => millis % length === 0) ?? ['ms', 1];
  return `now-${millis / size}${unit}`;
}

/**
 * @param {Service} service
 * @param {Costs} costs
 * @param {boolean} namesKind
 */
function links({ key, name, kind }, { period, type, keys, services }, namesKind) {
  const earlierKeys = keys
    .slice(0, key ? keys.indexOf(key) : undefined)
    .filter((earlier) => services.some((other) => other.key === earlier));
  /** @type {import('../selector.js').Matcher[]} */
  const matchers = earlierKeys.map((earlier) => [earlier, '=', '']);
  if (key) matchers.unshift([key, '=', name]);
  if (namesKind) matchers.push(['profile', '=', kind]);
  const [before, from] = [2, 1].map((count) => ago(count * period));
  const shown = new URLSearchParams({
    store: printSelector(type, matchers),
    range: `${from}..`,
    window: `${before}..`,
  });
  if (state.get('theme')) shown.set('theme', state.get('theme'));
  return {
    profile: `flamegraph?${shown}`,
    diff: `flamegraph?${shown}&baserange=${before}..${from}`,
    earlier: `flamegraph?${new URLSearchParams({ ...Object.fromEntries(shown), range: `${before}..${from}` })}`,
  };
}

/**
 * @param {Service} service
 * @param {Costs} costs
 * @param {string} href
 */
function change({ level, before }, costs, href) {
  if (level === null) return h('span', 'muted', 'gone');
  if (before === null) return h('span', 'muted', 'new');
  const growth = level === before ? 0 : (level - before) / Math.abs(before);
  const tone = Math.abs(growth) < NOTABLE_CHANGE ? 'muted' : growth > 0 ? 'grew' : 'shrank';
  const percent = formatNumber(Math.abs(growth) * 100, Math.abs(growth) < 0.1 ? 1 : 0);
  const sign = percent === '0.0' ? '' : growth < 0 ? '−' : '+';
  const title = `It was ${formatLevel(before, costs)}. Show what changed`;
  return h('a', { class: tone, href, title }, isFinite(growth) ? `${sign}${percent}%` : 'from 0');
}

/**
 * @param {Service} service
 * @param {Costs} costs
 */
function row(service, costs) {
  const { key, name, kind, level, seconds, series } = service;
  const twins = costs.services.filter((other) => other.key === key && other.name === name);
  const { profile, diff, earlier } = links(service, costs, twins.length > 1);
  const href = level === null ? earlier : profile;
  const share = level && costs.total ? (level * seconds) / costs.total : 0;
  const notes = [
    !key.startsWith('service') && key,
    twins.length > 1 && kind,
    series > 1 && `${formatNumber(series)} series`,
  ];
  return h(
    'tr',
    {},
    h(
      'th',
      { scope: 'row' },
      h('a', { href, name: `${key}=${name}/${kind}` }, name || '(no name)'),
      h('small', 'muted', notes.filter(Boolean).join(' · ')),
    ),
    h(
      'td',
      'wide',
      h('span', { class: 'meter', '--share': share }, `${formatNumber(share * 100, 1)}%`),
    ),
    h('td', 'amount', level === null ? '' : formatLevel(level, costs)),
    h('td', 'trend', h('a', { href, tabindex: -1 }, chart(service, costs))),
    h('td', 'change', change(service, costs, diff)),
  );
}

function welcome() {
  const address = new URL('..', location.href).href.replace(/\/$/, '');
  return notice(
    'No profiles in this period',
    `Point a Pyroscope SDK at ${address}, or run an agent:`,
    h('code', {}, `stacktop collect -store=${address} -every=15s pid:all/cpu`),
  );
}

/** @param {Costs} costs */
export function servicesSection(costs) {
  const { services, serviceCount, leftOut } = costs;
  if (services.length === 0) return welcome();
  const notes = [
    serviceCount > services.length
      ? `the costliest ${services.length} of ${formatNumber(serviceCount)}`
      : formatCount(serviceCount, 'service'),
    leftOut > 0 && `${formatNumber(leftOut)} series in another unit left out`,
  ];
  const headings = h(
    'tr',
    {},
    h('th', {}, 'Service'),
    h('th', { class: 'wide', title: 'Of all that was used in the period' }, 'Share'),
    h('th', { class: 'amount', title: 'While the service was running' }, 'Average'),
    h('th', 'trend', 'Over time'),
    h('th', { class: 'change', title: 'Against the period before' }, 'Change'),
  );
  return h(
    'section',
    'services',
    h(
      'h2',
      {},
      `Services by ${costs.type}`,
      h('small', 'muted', notes.filter(Boolean).join(' · ')),
    ),
    h(
      'table',
      {},
      h('thead', {}, headings),
      h('tbody', {}, ...services.map((one) => row(one, costs))),
    ),
  );
}
