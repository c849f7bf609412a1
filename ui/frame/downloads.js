// The menu of downloads, which hold what the page shows.

import { routeLink, send } from '../data/server.js';
import { h } from '../dom.js';
import * as state from '../state.js';
import { openDialog } from '../widgets/dialog.js';
import { validSearch } from './search.js';

/** @typedef {import('../data/types.js').Backend} Backend */

/**
 * @param {string} href
 * @param {string} name The server names its own files.
 */
const save = (href, name = '') => h('a', { href, download: name }).click();

/** @param {Error} error */
const showFailure = ({ message }) => openDialog('This cannot be downloaded', h('p', {}, message));

/**
 * A spreadsheet would run a text that starts like a formula.
 * @param {string | number} value
 */
function csvCell(value) {
  if (typeof value === 'number') return String(value);
  const text = value.replace(/^[=+\-@\t\r]/, "'$&");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * Only the page knows which rows its search leaves, and their order.
 * @param {Backend} backend
 */
async function saveTable(backend) {
  const [summary, { rows }, text] = await Promise.all([
    backend.summary(),
    backend.table(),
    validSearch(backend),
  ]);
  const { shownRows } = await import('../views/table.js');
  const search = text ? await backend.search(text) : null;
  const { total, unit, factor, isDiff } = summary;
  const lines = shownRows(rows, { summary, search }).map(({ func, flat, cum }) => [
    func.name,
    ...[flat.value, cum.value, total].map((value) => value * factor),
    ...[unit, func.symbol, func.file, func.line],
    ...(isDiff ? [flat.base * factor, cum.base * factor] : []),
  ]);
  const heading = `name,flat,cum,total,unit,function,file,line${isDiff ? ',flat_before,cum_before' : ''}`;
  const csv = [heading, ...lines.map((cells) => cells.map(csvCell).join(',')), ''].join('\r\n');
  save(URL.createObjectURL(new Blob([csv], { type: 'text/csv' })), 'top.csv');
}

/**
 * @param {Backend} backend
 * @returns {import('../widgets/menu.js').Entry[]}
 */
export function downloadEntries(backend) {
  /** @type {(label: string, detail: string, as: string) => import('../widgets/menu.js').Item} */
  const item = (label, detail, as) => {
    const link = routeLink('download', { as, invert: state.get('invert') });
    const action = () => send(`${link}&check=1`).then(() => save(link), showFailure);
    return { label, detail, link, action };
  };
  return [
    item('Whole profile', '.pb.gz', ''),
    'With the present filters',
    item('Profile', '.pb.gz', 'proto'),
    item('One-file report', '.html', 'html'),
    item('Flame graph', '.svg', 'flamegraph'),
    { ...item('Table', '.csv', 'csv'), action: () => saveTable(backend).catch(showFailure) },
    item('Folded stacks', '.folded', 'folded'),
    item('speedscope', '.json', 'speedscope'),
  ];
}
