// Source lines or instructions, with their values beside them.

import { ask } from '../data/server.js';
import { classes, h } from '../dom.js';
import { formatCount, formatWithShare, toneOf } from '../format.js';
import { cell, valueCell } from '../widgets/cells.js';
import { createSubjectView } from './subject.js';

/** @typedef {import('../data/types.js').Summary} Summary */

/**
 * @typedef {[label: string, flat: number, cum: number, text: string, note: string]} Line
 * @typedef {object} Routine
 * @property {string} name
 * @property {string} file
 * @property {string} problem Why it has no text.
 * @property {number} flat
 * @property {number} cum
 * @property {Line[]} lines
 */

/**
 * @param {Routine} routine
 * @param {Summary} summary
 */
function renderRoutine({ name, file, problem, flat, cum, lines }, summary) {
  const most = lines.reduce((largest, line) => Math.max(largest, Math.abs(line[2])), 0);
  /** @param {number} value */
  const unlessZero = (value) => (value ? valueCell(value, summary) : cell(''));
  const rows = lines.map(([label, lineFlat, lineCum, text, note], i) =>
    h(
      'div',
      {
        class: classes(
          'line',
          toneOf(lineCum, summary),
          most > 0 && Math.abs(lineCum) === most && 'hottest',
        ),
        '--heat': most ? Math.sqrt(Math.abs(lineCum) / most) : 0,
      },
      unlessZero(lineFlat),
      unlessZero(lineCum),
      h('span', 'label', label),
      h('span', 'code', text),
      note && note !== lines[i - 1]?.[4] && h('span', 'note', note),
    ),
  );

  return h(
    'section',
    'card',
    h(
      'header',
      {},
      h(
        'h2',
        'name',
        h('span', { class: 'function', title: name }, name),
        h('span', { class: 'place', title: file }, file),
      ),
      h(
        'span',
        'sums',
        `flat ${formatWithShare(flat, summary)} · cum ${formatWithShare(cum, summary)}`,
      ),
    ),
    problem && h('p', 'none', problem),
    h(
      'div',
      'listing',
      h('div', 'lines', h('div', 'line heading', cell('flat'), cell('cum')), ...rows),
    ),
  );
}

/**
 * @param {'source' | 'disasm'} kind
 * @returns {(backend: import('../data/types.js').Backend) => import('../data/types.js').View}
 */
export const listingView = (kind) => (backend) =>
  createSubjectView(backend, {
    /** @returns {Promise<{routines: Routine[], count: number, warnings: string[]}>} */
    load: ({ p }) => ask(kind, { p }, (listing, _, warnings) => ({ ...listing, warnings })),
    render({ routines, count, warnings }, { summary }) {
      const cards = [...routines]
        .sort((a, b) => Math.abs(b.flat) - Math.abs(a.flat))
        .map((routine) => renderRoutine(routine, summary));
      const rest = count - routines.length;
      return [
        ...warnings
          .filter((warning) => !summary.warnings.includes(warning))
          .filter((warning) => !routines.some(({ problem }) => problem === warning))
          .map((warning) => h('p', 'problem', warning)),
        ...cards,
        ...(rest ? [h('p', 'none', `And ${formatCount(rest, 'more function')}`)] : []),
      ];
    },
  });
