// Answers from the data in a one-file report.

import { latestOf, once } from '../memo.js';
import { describePattern } from '../names.js';
import * as state from '../state.js';
import { cutValues, stacksOf, summaryOf, tableOf, treeOf } from './cut.js';
import { parseRange } from './offsets.js';
import { gatherAround } from './pivot.js';
import { compileRegex } from './regex.js';
import { addUp, findRows } from './search.js';
import { readIntervals, readSamples, readTimeline } from './times.js';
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
 * @property {number[]} [values] By sample. It and the rest are there if the file holds times.
 * @property {import('./times.js').WireSamples} samples Only the first has them.
 * @property {import('./times.js').WireTimes} [times] Without them, the first's count.
 * @property {number[]} [unfilteredValues] If shares are of more samples than the filters leave.
 * @property {number[]} unfilteredIntervals Only the first has them.
 */

/**
 * One sample type, over all time or a range.
 * @typedef {{summary: import('./types.js').Summary, table: () => import('./types.js').Table,
 *   tree: () => Tree, inverted: () => Tree}} Views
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

/** @param {import('./types.js').Summary} summary */
const canCut = ({ isDiff, isMean }) => !isDiff && !isMean;

/**
 * @param {Views & {wire: WireType, timeline: () => import('./times.js').Timeline}} type
 * @param {() => import('./times.js').Intervals} unfilteredIntervals
 * @param {string} text
 * @returns {Views}
 */
function cutRange({ summary, wire, timeline }, unfilteredIntervals, text) {
  const { intervals, extent, samples } = timeline();
  const range = parseRange(text);
  if (!range) throw new Error('time_range: expected two offsets in order, as in 1.5s..2s');
  if (!canCut(summary))
    throw new Error('time_range: for a diff or for means, give it on the command line');
  const values = cutValues(wire.values ?? [], intervals, range, extent);
  const unfiltered = wire.unfilteredValues
    ? cutValues(wire.unfilteredValues, unfilteredIntervals(), range, extent)
    : values;
  const stacks = once(() => stacksOf(samples, values));
  return {
    summary: summaryOf(summary, timeline(), range, { values, unfiltered }),
    table: once(() => tableOf(stacks(), samples)),
    tree: once(() => treeOf(stacks(), samples, false)),
    inverted: once(() => treeOf(stacks(), samples, true)),
  };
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
  const [first] = report.types;
  const samples = once(() => readSamples(first.samples, functions));
  const unfilteredIntervals = once(() => readIntervals(first.unfilteredIntervals));
  const types = report.types.map((wire) => ({
    wire,
    summary: readSummary({ ...wire.summary, types: first.summary.types }),
    timeline: once(() => {
      const times = wire.times ?? first.times;
      if (times) return readTimeline(times, samples());
      throw new Error(
        wire.summary.hasTimes
          ? 'The times are too many for one file. Make it with -time_range, or use -http.'
          : 'time_range: this profile has no times',
      );
    }),
    table: once(() => readTable(wire.table, functions)),
    tree: once(() => readTree(wire.tree, functions)),
    inverted: once(() => readTree(wire.inverted, functions)),
  }));
  const chosenType = () => {
    const wanted = state.get('si');
    const index = /^\d+$/.test(wanted) ? Number(wanted) : types[0].summary.types.indexOf(wanted);
    return types[index] ?? types[report.typeIndex];
  };
  const cut = latestOf(cutRange);
  /** @returns {Views} */
  const chosen = () =>
    state.get('tr') ? cut(chosenType(), unfilteredIntervals, state.get('tr')) : chosenType();

  /** @type {(views: Views, text: string) => import('./types.js').Search} */
  const search = ({ summary, tree, table }, text) => {
    const matches = findRows(table().rows, files, text);
    const found = addUp(tree(), matches, summary.hasNegatives);
    // Means do not add up.
    return summary.isMean && matches.found.length > 1 ? { ...found, total: null } : found;
  };
  const searchAllTime = latestOf(search);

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
    search: async (text) => search(chosen(), text),
    timeline: async () => chosenType().timeline(),
    searchAllTime: async (text) => searchAllTime(chosenType(), text),
    canCut: () => canCut(chosenType().summary),
    thinMatches: async () => new Set(),
    fixedFilters: report.filters,
  };
}
