// Each label's values with their shares. A click keeps only the samples that have a value.

import { classes, h, refill } from '../dom.js';
import { foldingChoices, setUnfolded } from '../folding.js';
import { formatChange, formatNumber, formatShare, formatValue, toneOf } from '../format.js';
import { idOf } from '../hash.js';
import { escapePattern, shortCommand } from '../names.js';
import { changesFor, testsOf, toggledTest, valueOf } from '../options.js';
import * as state from '../state.js';
import { stateLink } from '../widgets/link.js';

/** @typedef {import('../data/types.js').Label} Label */
/** @typedef {import('../data/types.js').LabelValue} LabelValue */
/** @typedef {import('../data/types.js').Summary} Summary */

const FIRST_VALUES = 6;
const MANY_VALUES = 100;

/**
 * @param {string} key
 * @param {LabelValue} value
 * @param {Summary} summary
 */
function renderValue(key, value, summary) {
  const test = value.range ?? `^${escapePattern(`${key}:${value.text}`)}$`;
  const attributes = {
    class: classes('label-value', toneOf(value.value, summary)),
    title: `${value.text}: ${formatChange(value.value, summary)}`,
    'aria-current': String(testsOf('tagfocus').includes(test)),
    '--share': summary.total ? Math.min(Math.abs(value.value / summary.total), 1) : 0,
  };
  const content = [
    h('span', 'text', key === 'command' ? shortCommand(value.text) : value.text),
    h('span', 'portion', (summary.isMean ? formatValue : formatShare)(value.value, summary)),
  ];
  if (state.isStandalone) return h('li', {}, h('span', attributes, ...content));
  const title = `Leave out ${value.text}`;
  return h(
    'li',
    {},
    stateLink(
      () => toggledTest('tagfocus', test),
      { ...attributes, name: `value ${key} ${value.text}` },
      ...content,
    ),
    stateLink(
      () => toggledTest('tagignore', test),
      { class: 'remove', title, 'aria-label': title },
      '−',
    ),
  );
}

/** @param {string} key */
function splitLink(key) {
  const splitKeys = () => new Set(valueOf('tagroot').split(',').filter(Boolean));
  const isSplit = splitKeys().has(key);
  const changes = () => {
    const keys = splitKeys();
    if (!keys.delete(key)) keys.add(key);
    return { ...changesFor({ tagroot: [...keys].join(',') }), z: '' };
  };
  return stateLink(
    changes,
    { name: `split ${key}`, title: `Start each stack with its ${key}` },
    isSplit ? 'join' : 'split',
  );
}

/**
 * Labels that divide the samples into a few kinds come first, then numbers and ids.
 * @param {Label} label
 * @param {Summary} summary
 */
function rankOf({ key, count, values }, { shown }) {
  if (count === 1 && values[0].value === shown.value) return 3;
  if (count > MANY_VALUES || values[0].range || /^\d+$/.test(values[0].text)) return 2;
  return key === 'state' || key === 'thread' ? 0 : 1;
}

export function createLabels() {
  const element = h('section', 'labels');
  /** @type {Map<string, number>} As first seen, so that a click does not move a label away. */
  const ranks = new Map();

  /** @param {Summary} summary */
  function show(summary) {
    /** @param {Label} label */
    const renderLabel = ({ key, count, values }) => {
      const isLong = count > FIRST_VALUES + 1;
      const isExpanded = foldingChoices().get(idOf(key)) ?? false;
      const shown = isLong && !isExpanded ? values.slice(0, FIRST_VALUES) : values;
      const rest = formatNumber(count - shown.length);
      const onclick = () => setUnfolded(idOf(key), !isExpanded);
      return h(
        'div',
        { class: 'label', 'data-key': key },
        h('h3', {}, h('span', 'text', key), !state.isStandalone && splitLink(key)),
        h('ul', {}, ...shown.map((value) => renderValue(key, value, summary))),
        isExpanded && shown.length < count && h('p', 'more', `${rest} lighter ones are not listed`),
        isLong &&
          h(
            'button',
            { class: 'more', name: `more ${key}`, onclick },
            isExpanded ? 'fewer' : `${rest} more`,
          ),
      );
    };
    for (const label of summary.labels)
      if (!ranks.has(label.key)) ranks.set(label.key, rankOf(label, summary));
    const labels = [...summary.labels].sort(
      (a, b) => Number(ranks.get(a.key)) - Number(ranks.get(b.key)),
    );
    refill(
      element,
      h('h2', {}, 'Labels'),
      ...labels.map(renderLabel),
      labels.length === 0 && h('p', 'muted', 'These samples have none.'),
    );
  }
  return { element, show };
}
