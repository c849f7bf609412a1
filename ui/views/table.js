// The table: a row for each function, sorted by any column.

import { classes, fill, h } from '../dom.js';
import { formatCount, formatNumber } from '../format.js';
import { optionNamed, valueOf } from '../options.js';
import * as state from '../state.js';
import { amountCells, badge, nameParts } from '../widgets/cells.js';
import { openFunctionMenu } from '../widgets/function_menu.js';
import { stateLink } from '../widgets/link.js';
import { Rows } from '../widgets/rows.js';

/** @typedef {import('../data/types.js').Row} Row */
/** @typedef {import('../data/types.js').Summary} Summary */

/** @type {Record<string, (row: Row) => number>} The largest comes first. */
const MEASURES = {
  flat: ({ flat }) => Math.abs(flat.value),
  flatbefore: ({ flat }) => flat.base,
  flatafter: ({ flat }) => flat.base + flat.value,
  flatgrowth: ({ flat }) => flat.value,
  cum: ({ cum }) => Math.abs(cum.value),
  cumbefore: ({ cum }) => cum.base,
  cumafter: ({ cum }) => cum.base + cum.value,
  cumgrowth: ({ cum }) => cum.value,
  name: () => 0,
};

const BOTH = /** @type {const} */ (['flat', 'cum']);
const MEANINGS = { flat: 'In the function itself', cum: 'In the function and all that it calls' };

// The parameter `by` is a column, with a minus for the opposite order.
function currentOrder() {
  const by = state.get('by') || valueOf('sort');
  const column = by.replace(/^-/, '');
  return {
    column: Object.hasOwn(MEASURES, column) ? column : 'flat',
    isReversed: by.startsWith('-'),
  };
}

/**
 * @param {Row[]} rows
 * @param {{column: string, isReversed: boolean}} order
 */
export function sortRows(rows, { column, isReversed }) {
  const measure = MEASURES[column];
  const second = column === 'name' ? measure : MEASURES.cum;
  const sorted = [...rows].sort(
    (a, b) =>
      measure(b) - measure(a) || second(b) - second(a) || (a.func.name < b.func.name ? -1 : 1),
  );
  return isReversed ? sorted.reverse() : sorted;
}

/**
 * Every row is shown, unless a limit was asked for.
 * @param {Row[]} rows
 * @param {Summary} summary
 */
function trimRows(rows, summary) {
  if (valueOf('trim') === 'false') return rows;
  const isCut = valueOf('nodefraction') !== optionNamed('nodefraction')?.usual;
  const cutoff = isCut ? Number(valueOf('nodefraction')) * Math.abs(summary.shown.value) : 0;
  const count = Number(valueOf('nodecount'));
  return rows
    .filter(({ cum }) => Math.abs(cum.value) >= cutoff)
    .slice(0, count > 0 ? count : undefined);
}

/**
 * @param {Row[]} rows
 * @param {import('../data/types.js').Context} context
 */
export function shownRows(rows, { summary, search }) {
  const found = search ? rows.filter(({ func }) => search.keys.has(func.key)) : rows;
  return trimRows(sortRows(found, currentOrder()), summary);
}

/**
 * @param {string} column
 * @param {string} label
 * @param {string} kind
 */
function heading(column, label, kind) {
  const { column: now, isReversed } = currentOrder();
  const isAscending = isReversed !== (column === 'name');
  return stateLink(
    { by: now === column && !isReversed ? `-${column}` : column },
    {
      class: kind,
      role: 'columnheader',
      'aria-sort': now === column && (isAscending ? 'ascending' : 'descending'),
      'data-column': column,
    },
    label,
  );
}

/**
 * @param {'flat' | 'cum'} measure
 * @param {string} column The one that is sorted by.
 */
const sortMark = (measure, column) => column.startsWith('cum') === (measure === 'cum') && 'sorted';

/** @param {Summary} summary */
function headings({ isDiff }) {
  const { column } = currentOrder();
  /** @param {'flat' | 'cum'} name */
  const columnsOf = (name) =>
    isDiff
      ? [
          heading(`${name}before`, 'before', 'number one-side'),
          heading(`${name}after`, 'after', 'number one-side'),
          heading(name, 'change', 'number'),
          heading(`${name}growth`, '% of total', 'number share'),
        ]
      : [heading(name, name, 'number'), h('span', 'number share', `${name} %`)];
  const measures = BOTH.map((name) =>
    h(
      'span',
      { class: classes('measure', sortMark(name, column)), title: MEANINGS[name] },
      ...columnsOf(name),
    ),
  );
  const groups = BOTH.map((name) => h('span', classes('group', sortMark(name, column)), name));
  return [
    ...(isDiff ? [h('div', 'row', ...groups)] : []),
    h('div', { class: 'row', role: 'row' }, ...measures, heading('name', 'function', 'name')),
  ];
}

/**
 * @param {Row} row
 * @param {{summary: Summary, judgesNoise: boolean, column: string}} table
 */
function renderRow(row, { summary, judgesNoise, column }) {
  const measures = BOTH.map((name) => {
    const cells = amountCells(row[name], summary);
    for (const change of judgesNoise ? cells.slice(2) : [])
      change.classList.add(row[name].exceedsNoise ? 'real' : 'noise');
    return h('span', classes('measure', sortMark(name, column)), ...cells);
  });
  const marks = [row.isNew && badge('new', 'grew'), row.isGone && badge('gone', 'shrank')];
  return h(
    'div',
    'row',
    ...measures,
    h('span', { class: 'name', role: 'gridcell' }, ...nameParts(row.func, ...marks)),
  );
}

/**
 * @param {import('../data/types.js').Backend} backend
 * @returns {import('../data/types.js').View}
 */
export function createTableView(backend) {
  /** @type {(row: Row, point: {x: number, y: number}) => void} */
  const openMenu = (row, point) => openFunctionMenu(point, row.func);
  const list = new Rows({ label: 'Functions', activate: openMenu, openMenu });
  const footer = h('div', 'footer');
  const element = h('div', 'view table', list.element, footer);
  let lastChoice = '';

  async function load() {
    const { rows, count, judgesNoise } = await backend.table();
    return (/** @type {import('../data/types.js').Context} */ { summary, search }) => {
      const shown = shownRows(rows, { summary, search });
      const table = { summary, judgesNoise, column: currentOrder().column };
      list.show(shown, (row) => renderRow(row, table), ...headings(summary));
      const choice = `${state.get('by')} ${state.get('q')}`;
      if (choice !== lastChoice) list.select(0);
      lastChoice = choice;

      const part = shown.length < count ? `${formatNumber(shown.length)} of ` : '';
      fill(
        footer,
        h('span', {}, part + formatCount(count, 'row')),
        rows.length < count &&
          h('span', {}, 'Those with the least cum are left out; filter to see them'),
        summary.isDiff &&
          h(
            'span',
            {},
            judgesNoise
              ? 'Changes in bold exceed sampling noise; the faint ones may be chance'
              : summary.isNormalized
                ? 'Noise is not judged with -normalize here; -compare does that'
                : 'Noise is not judged, since the numbers of samples are unknown',
          ),
      );
    };
  }
  return { element, load };
}
