// What the reader must know to trust the numbers: the sides of a diff, the filters, and warnings.

import { parseRange } from '../data/offsets.js';
import { h, refill } from '../dom.js';
import { formatChange, formatGrowth, formatValue, toneOf } from '../format.js';
import { describePattern } from '../names.js';
import { changesFor, setup, testsOf, toggledTest, valueOf } from '../options.js';
import { stateLink } from '../widgets/link.js';
import { RANGE, shortSource } from './header.js';
import { localRange, localTimes } from './history_chart.js';
import { renderWarnings } from './warnings.js';

/** @typedef {import('../data/types.js').Summary} Summary */

// These have a control of their own in sight, or mean nothing to the page.
const UNLISTED = ['sample_index', 'sort', 'compact_labels', 'normalize'];

/**
 * A store's query in the time zone of the chart, or only its time.
 * @param {string} source
 * @param {boolean} isTimeAlone
 */
function describeQuery(source, isTimeAlone) {
  const time = localRange(RANGE.exec(source)?.[1] ?? '');
  if (isTimeAlone) return time || 'no range';
  return `${source.replace(RANGE, '')} ${time}`.trim();
}

/** @param {Summary} summary */
function describeSides(summary) {
  const { source, baseSource, shown, isDiff } = summary;
  const differsInName = shortSource(source) !== shortSource(baseSource);
  const differsInTime =
    source.startsWith('store:') && source.replace(RANGE, '') === baseSource.replace(RANGE, '');
  /** @type {(role: string, name: string, value: number) => HTMLElement} */
  const side = (role, name, value) =>
    h(
      'span',
      'side',
      h('span', 'muted', role),
      h(
        'span',
        { class: 'side-name', title: name },
        name.startsWith('store:')
          ? describeQuery(name, differsInTime)
          : differsInName
            ? shortSource(name)
            : name,
      ),
      isDiff && h('b', {}, formatValue(value, summary)),
    );
  const [baseName, name] =
    summary.hasTimes && source === baseSource && summary.coverage
      ? [summary.baseCoverage, summary.coverage]
      : [baseSource || 'the base', source];
  const before = side('before', baseName, shown.base);
  const after = side('after', name, shown.base + shown.value);
  return h(
    'div',
    'sides',
    h('span', 'badge diff', 'Diff'),
    before,
    h('span', 'muted', '→'),
    after,
    isDiff
      ? h(
          'b',
          toneOf(shown.value, summary),
          `${formatChange(shown.value, summary)} (${formatGrowth(shown)})`,
        )
      : h('span', 'muted', 'Values are after less before'),
    summary.isNormalized && h('span', 'muted', 'normalized'),
  );
}

/** @param {Summary} summary */
function describeCoverage({ coverage, baseCoverage, baseSource }) {
  // A range of offsets says the same in its chip.
  const ranges = ['time_range', 'base_time_range'].map(valueOf).filter(Boolean);
  if (ranges.length > 0 && ranges.every(parseRange)) return [];
  return [
    ['before: ', baseCoverage],
    [baseSource ? 'after: ' : '', coverage],
  ]
    .filter(([, text]) => text)
    .map(([role, text]) => h('div', 'muted coverage', role + localTimes(text)));
}

/**
 * @param {string} name
 * @param {string} value
 * @param {HTMLElement} [remove]
 */
function chip(name, value, remove) {
  return h(
    'span',
    { class: 'chip', title: `${name}=${value}` },
    h('span', 'muted', name),
    value !== 'true' && h('span', 'chip-value', describePattern(value)),
    remove,
  );
}

function activeChips() {
  const active = setup.options.filter(
    ({ name, usual }) => !UNLISTED.includes(name) && valueOf(name) !== usual,
  );
  /** @param {{name: string}[]} options */
  const without = (options) =>
    changesFor(Object.fromEntries(options.map(({ name }) => [name, ''])));
  const chips = active.flatMap(({ name }) =>
    testsOf(name).map((test) =>
      chip(
        name,
        test,
        stateLink(
          () => toggledTest(name, test),
          { class: 'remove', 'aria-label': `Remove ${name}` },
          '×',
        ),
      ),
    ),
  );
  return chips.length > 1 ? [...chips, stateLink(() => without(active), {}, 'Remove all')] : chips;
}

/** @param {Record<string, string>} fixedFilters */
export function createStatus(fixedFilters) {
  const element = h('div', 'status');

  /** @param {Summary | null} summary */
  function show(summary) {
    const chips = [
      ...Object.entries(fixedFilters).map(([name, value]) => chip(name, value)),
      ...activeChips(),
    ];
    refill(
      element,
      summary && (summary.isDiff || summary.baseSource !== '') && describeSides(summary),
      ...(summary ? describeCoverage(summary) : []),
      chips.length > 0 && h('div', 'chips', ...chips),
      summary && summary.warnings.length > 0 && renderWarnings(summary.warnings),
    );
  }
  return { element, show };
}
