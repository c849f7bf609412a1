// The frame of the views that are about one function: a list to choose from, beside the details.

import { classes, fill, h } from '../dom.js';
import { formatShare } from '../format.js';
import { patternOf, shortNames } from '../names.js';
import { valueOf } from '../options.js';
import * as state from '../state.js';
import { cell, notice } from '../widgets/cells.js';
import { openFunctionMenu, subjectChanges } from '../widgets/function_menu.js';
import { Rows } from '../widgets/rows.js';
import { sortRows } from './table.js';

/** @typedef {import('../data/types.js').Row} Row */
/** @typedef {import('../data/types.js').Context} Context */

/**
 * @template T
 * @typedef {object} Details
 * @property {(parameters: {p: string, node: string}) => Promise<T>} load
 * @property {(data: T, context: Context) => HTMLElement[]} render
 */

/**
 * @template T
 * @param {import('../data/types.js').Backend} backend
 * @param {Details<T>} details
 * @returns {import('../data/types.js').View}
 */
export function createSubjectView(backend, details) {
  /** @type {Rows<Row>} */
  const list = new Rows({
    label: 'Functions',
    activate: ({ func }) => state.set(subjectChanges(func)),
    openMenu: ({ func }, point) => openFunctionMenu(point, func),
  });
  const pane = h('div', { class: 'details', tabindex: 0 });
  /** @type {T | Error | undefined} */
  let shown;

  async function load() {
    const rows = sortRows((await backend.table()).rows, { column: 'flat', isReversed: false });
    // pprof: the focus is also the subject. With neither, it is the heaviest function.
    const heaviest = rows.find(({ func }) => func.symbol) ?? rows[0];
    const given = { p: state.get('p') || valueOf('focus'), node: state.get('node') };
    const { p, node } = given.p || !heaviest ? given : subjectChanges(heaviest.func);
    const hasRow = rows.some(({ func }) => func.key === node);
    const data = await details
      .load({ p: p || '.', node })
      .catch((/** @type {Error} */ error) => error);

    return (/** @type {Context} */ context) => {
      const { summary, search } = context;
      /** @param {Row} row */
      const isChosen = ({ func }) => (hasRow ? func.key === node : patternOf(func) === p);
      const listed = rows.filter(({ func }) => !search || search.keys.has(func.key));
      list.show(
        listed,
        (row) =>
          h(
            'div',
            classes('row', isChosen(row) && 'chosen'),
            cell(formatShare(row.flat.value, summary)),
            h(
              'span',
              'name',
              h(
                'span',
                { class: 'function', title: row.func.name },
                h('bdi', {}, shortNames(row.func)[0]),
              ),
            ),
          ),
        h('div', 'row', h('span', 'number', 'flat %'), h('span', 'name', 'function')),
      );
      fill(
        pane,
        ...(data instanceof Error
          ? [notice('Nothing to show for this function', data.message)]
          : details.render(data, context)),
      );
      if (data === shown) return;
      shown = data;
      list.select(listed.findIndex(isChosen));
      pane.scrollTop = 0;
      const hottest = pane.querySelector('.hottest')?.getBoundingClientRect();
      const { top, height } = pane.getBoundingClientRect();
      if (hottest && hottest.bottom > top + height) pane.scrollTop = hottest.top - top - height / 2;
    };
  }
  return { element: h('div', 'view subject', list.element, pane), load };
}
