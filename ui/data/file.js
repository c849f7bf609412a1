// Answers from the data in a one-file report.

import { describePattern } from '../names.js';
import * as state from '../state.js';
import { gatherAround } from './pivot.js';
import { compileRegex } from './regex.js';
import { addUp, findRows } from './search.js';
import { descend, pathTo } from './tree.js';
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
 *   {filters: Record<string, string>, typeIndex: number, types: WireType[],
 *    files: string[], filesOf: number[]}>}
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
 * Those whose function, or else file or binary, matches. The heaviest comes first.
 * @param {import('./types.js').Row[]} rows
 * @param {import('./types.js').Subject} subject
 */
function findPivots(rows, { pattern, key }) {
  const chosen = rows.filter(({ func }) => func.key === key);
  if (chosen.length) return chosen;
  const regex = compileRegex(pattern);
  const found = rows.filter(({ func }) =>
    regex.test(func.symbol || func.file || func.binary || func.name),
  );
  if (found.length === 0) throw new Error(`no function matches ${describePattern(pattern)}`);
  return found.sort((a, b) => Math.abs(b.cum.value) - Math.abs(a.cum.value));
}

/** @returns {Promise<import('./types.js').Backend>} */
export async function openFileBackend() {
  const report = await unpack();
  const functions = readFunctions(report);
  /** @type {import('./search.js').Files} */
  const files = new Map(functions.map((func) => [func, []]));
  for (let i = 0; i < report.filesOf.length; i += 3) {
    const [func, ...names] = report.filesOf.slice(i, i + 3);
    files.get(functions[func])?.push(names.map((name) => report.files[name]));
  }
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

  /** @type {Map<boolean, {whole: Tree, id: string, tree: Tree}>} The latest, by direction. */
  const gathered = new Map();
  /** @type {(subject: import('./types.js').Subject, isInverted: boolean) => Tree} */
  const around = (subject, isInverted) => {
    const id = `${subject.key} ${subject.pattern}`;
    const { summary, table, tree: wholeTree } = chosen();
    const [whole, latest] = [wholeTree(), gathered.get(isInverted)];
    if (latest?.whole === whole && latest.id === id) return latest.tree;
    if (summary.isMean) throw new Error('Means cannot be added up from the frames of this file.');
    const rows = findPivots(table().rows, subject);
    const tree = {
      ...gatherAround(whole, rows[0], { isInverted, hasNegatives: summary.hasNegatives }),
      path: [rows[0].func],
      candidates: rows.length,
    };
    gathered.set(isInverted, { whole, id, tree });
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
      const matches = findRows(table().rows, files, text);
      const search = addUp(tree(), matches, summary.hasNegatives);
      // Means do not add up.
      return summary.isMean && matches.found.length > 1 ? { ...search, total: null } : search;
    },
    thinMatches: async () => new Set(),
    fixedFilters: report.filters,
  };
}
