// Peek: a function between its direct callers and callees.

import { ask } from '../data/server.js';
import { h, pointBelow } from '../dom.js';
import { formatCount, formatPercent, formatWithShare, toneOf } from '../format.js';
import { badge, nameParts, notice, valueCell } from '../widgets/cells.js';
import { openFunctionMenu, subjectChanges } from '../widgets/function_menu.js';
import { stateLink } from '../widgets/link.js';
import { createSubjectView } from './subject.js';

/** @typedef {import('../data/types.js').Func} Func */
/** @typedef {import('../data/types.js').Summary} Summary */

/**
 * @typedef {[func: number, value: number, isInlined: boolean]} Call
 * @typedef {{function: number, flat: number, cum: number, callers: Call[], callees: Call[]}} Entry
 * @typedef {{entries: Entry[], count: number, functions: Func[]}} Peek
 */

/**
 * @param {'callers' | 'callees'} side
 * @param {Entry} entry
 * @param {Func[]} functions
 * @param {Summary} summary
 */
function renderCalls(side, entry, functions, summary) {
  const rows = entry[side].map(([number, value, isInlined]) => {
    const func = functions[number];
    const share = entry.cum ? Math.min(Math.abs(value / entry.cum), 1) : 0;
    return stateLink(
      subjectChanges(func),
      {
        class: 'row',
        oncontextmenu(event) {
          event.preventDefault();
          openFunctionMenu(event, func);
        },
      },
      valueCell(value, summary),
      h(
        'span',
        { class: `number share ${toneOf(value, summary)}`, '--share': share },
        formatPercent(value, entry.cum),
      ),
      h('span', 'name', ...nameParts(func, isInlined && badge('inlined'))),
    );
  });
  return h(
    'div',
    side,
    h(
      'h3',
      {},
      side === 'callers' ? 'Called by' : 'Calls',
      rows.length > 0 && h('span', 'muted', 'with the share of its cum'),
    ),
    ...rows,
    rows.length === 0 && h('p', 'none', 'Nothing'),
  );
}

/**
 * @param {Peek} peek
 * @param {import('../data/types.js').Context} context
 */
function render({ entries, count, functions }, { summary }) {
  if (count === 0)
    return [notice('No function matches', 'Choose one from the list, or remove a filter.')];
  const cards = entries.map((entry) => {
    const func = functions[entry.function];
    const actions = h(
      'button',
      {
        class: 'button has-menu',
        onclick: () => openFunctionMenu(pointBelow(actions), func),
      },
      'Actions',
    );
    return h(
      'section',
      'card',
      h(
        'header',
        {},
        h('h2', 'name', ...nameParts(func)),
        h(
          'span',
          'sums',
          `flat ${formatWithShare(entry.flat, summary)} · cum ${formatWithShare(entry.cum, summary)}`,
        ),
        actions,
      ),
      renderCalls('callers', entry, functions, summary),
      renderCalls('callees', entry, functions, summary),
    );
  });
  const rest = count - entries.length;
  return rest ? [...cards, h('p', 'none', `And ${formatCount(rest, 'lighter function')}`)] : cards;
}

/** @param {import('../data/types.js').Backend} backend */
export function createPeekView(backend) {
  return createSubjectView(backend, {
    load: (subject) => ask('peek', subject, (peek, functions) => ({ ...peek, functions })),
    render,
  });
}
