// Answers from the data in a one-file report.

import { describePattern } from '../names.js';
import * as state from '../state.js';
import { gatherAround } from './pivot.js';
import { descend, pathTo, walk } from './tree.js';
import { readFunctions, readSummary, readTable, readTree } from './wire.js';

/** @typedef {import('./types.js').Tree} Tree */
/** @typedef {import('./wire.js').WireTree} WireTree */

/**
 * @typedef {object} WireType
 * @property {import('./wire.js').WireSummary} summary Only the first lists the types.
 * @property {import('./wire.js').WireTable} table
 * @property {WireTree} tree
 * @property {WireTree} inverted
 */

/**
 * @returns {Promise<import('./wire.js').WireFunctions &
 *   {filters: Record<string, string>, typeIndex: number, types: WireType[]}>}
 */
function unpack() {
  const binary = atob(document.getElementById('report')?.textContent ?? '');
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Response(stream).json();
}

/**
 * @template T
 * @param {() => T} make
 */
function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => (made ??= make());
}

/**
 * By the server's rule: as a regex, which ignores case unless it has capitals, or as plain text.
 * @param {import('./types.js').Row[]} rows
 * @param {string} text
 */
function findRows(rows, text) {
  /** @type {RegExp} */
  let regex;
  try {
    regex = new RegExp(text, /[A-Z]/.test(text) ? '' : 'i');
  } catch (error) {
    const found = rows.filter(({ func }) => func.name.includes(text));
    if (found.length) return found;
    throw new Error(`search: invalid regex: ${String(error).split(': ').at(-1)}`);
  }
  return rows.filter(
    ({ func }) =>
      func.name.includes(text) || regex.test(func.name) || (func.symbol && regex.test(func.symbol)),
  );
}

/**
 * Those whose function, or else file or binary, matches. The heaviest comes first.
 * @param {import('./types.js').Row[]} rows
 * @param {string} pattern
 */
function findPivots(rows, pattern) {
  const regex = new RegExp(pattern);
  const found = rows.filter(({ func }) =>
    regex.test(func.symbol || func.file || func.binary || func.name),
  );
  if (found.length === 0) throw new Error(`no function matches ${describePattern(pattern)}`);
  return found.sort((a, b) => Math.abs(b.cum.value) - Math.abs(a.cum.value));
}

/**
 * Matches may hide among the frames that were left out, and then the total is not exact.
 * @param {Tree} tree
 * @param {import('./types.js').Row[]} found
 * @param {boolean} hasNegatives
 * @returns {import('./types.js').Search}
 */
function addUp(tree, found, hasNegatives) {
  const keys = new Set(found.map(({ func }) => func.key));
  const total = { value: 0, base: 0 };
  if (found.length <= 1) return { keys, total: found[0]?.cum ?? total, isExact: true };
  let isExact = true;
  walk(tree.root, (frame) => {
    const isMatch = keys.has(frame.func?.key ?? '');
    total.value += isMatch ? frame.value : 0;
    total.base += isMatch ? frame.base : 0;
    isExact &&= isMatch || frame.thin.count === 0;
    return !isMatch;
  });
  // No sample is flat in two functions, and each function's cum is exact.
  const flat = found.reduce((sum, row) => sum + row.flat.value, 0);
  const least = found.reduce((most, row) => Math.max(most, row.cum.value), flat);
  if (!isExact && !hasNegatives) total.value = Math.max(total.value, least);
  return { keys, total, isExact };
}

/** @returns {Promise<import('./types.js').Backend>} */
export async function openFileBackend() {
  const report = await unpack();
  const functions = readFunctions(report);
  const types = report.types.map((wire) => ({
    summary: readSummary({ ...wire.summary, types: report.types[0].summary.types }),
    table: once(() => readTable(wire.table, functions)),
    tree: once(() => readTree(wire.tree, functions)),
    inverted: once(() => readTree(wire.inverted, functions)),
  }));
  const chosen = () => {
    const wanted = state.get('si');
    const index = /^\d+$/.test(wanted) ? Number(wanted) : types[0].summary.types.indexOf(wanted);
    return types[index] ?? types[report.typeIndex];
  };

  /** @type {Map<boolean, {whole: Tree, pattern: string, tree: Tree}>} The latest, by direction. */
  const gathered = new Map();
  /** @type {(pattern: string, isInverted: boolean) => Tree} */
  const around = (pattern, isInverted) => {
    const { summary, table, tree: wholeTree } = chosen();
    const [whole, latest] = [wholeTree(), gathered.get(isInverted)];
    if (latest?.whole === whole && latest.pattern === pattern) return latest.tree;
    if (summary.isMean) throw new Error('Means cannot be added up from the frames of this file.');
    const rows = findPivots(table().rows, pattern);
    const tree = {
      ...gatherAround(whole, rows[0], { isInverted, hasNegatives: summary.hasNegatives }),
      path: [rows[0].func],
      candidates: rows.length,
    };
    gathered.set(isInverted, { whole, pattern, tree });
    return tree;
  };

  return {
    summary: async () => chosen().summary,
    table: async () => chosen().table(),
    async tree({ isInverted, zoom, pivot }) {
      const whole = isInverted ? chosen().inverted : chosen().tree;
      const tree = pivot ? around(pivot, isInverted) : whole();
      const root = descend(tree.root, zoom.split('.'));
      return { ...tree, root, path: pathTo(tree, root) };
    },
    async search(text) {
      const { summary, tree, table } = chosen();
      const found = findRows(table().rows, text);
      const search = addUp(tree(), found, summary.hasNegatives);
      // Means do not add up.
      return summary.isMean && found.length > 1 ? { ...search, total: null } : search;
    },
    fixedFilters: report.filters,
  };
}
