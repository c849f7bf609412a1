// The search of a one-file report, by the rules of src/report/page/search.h.

import { compileRegex, quote } from './regex.js';
import { walk } from './tree.js';

/** @typedef {import('./types.js').Row} Row */
/** @typedef {Map<import('./types.js').Func, string[][]>} Files Pairs of source file and binary. */

/**
 * A function is found in part if only some of its frames are in a file that matches.
 * @typedef {{found: Row[], isPartial: boolean}} Matches
 */

/**
 * @param {Row[]} rows
 * @param {Files} files
 * @param {RegExp} regex
 * @returns {Matches}
 */
function match(rows, files, regex) {
  let isPartial = false;
  const found = rows.filter(({ func }) => {
    if (regex.test(func.name) || (func.symbol && regex.test(func.symbol))) return true;
    const hits = (files.get(func) ?? []).map((pair) =>
      pair.some((name) => name && regex.test(name)),
    );
    isPartial ||= hits.includes(true) && hits.includes(false);
    return hits.includes(true);
  });
  return { found, isPartial };
}

/**
 * @param {Row[]} rows
 * @param {Files} files
 * @param {string} typed
 * @returns {Matches}
 */
export function findRows(rows, files, typed) {
  const text = typed.trim();
  const name = text.replace(/ \((partial-)?inline\)$/, '');
  const found = rows.filter(({ func }) => func.symbol && [func.symbol, func.name].includes(name));
  if (found.length) return { found, isPartial: false };

  const regexes = [];
  let problem = '';
  try {
    regexes.push(compileRegex(text), compileRegex(text, true));
  } catch (error) {
    problem = /** @type {Error} */ (error).message;
  }
  for (const regex of [...regexes, new RegExp(quote(text), 'i')]) {
    const matches = match(rows, files, regex);
    if (matches.found.length) return matches;
  }
  if (problem) throw new Error(`search: ${problem}`);
  return { found, isPartial: false };
}

/**
 * Matches may hide among the frames that were left out, and then the total is not exact.
 * @param {import('./types.js').Tree} tree
 * @param {Matches} matches
 * @param {boolean} hasNegatives
 * @returns {import('./types.js').Search}
 */
export function addUp(tree, { found, isPartial }, hasNegatives) {
  const keys = new Set(found.map(({ func }) => func.key));
  const total = { value: 0, base: 0 };
  if (found.length <= 1)
    return { keys, total: found[0]?.cum ?? total, bound: isPartial ? 'about' : '' };
  let isExact = true;
  walk(tree.root, (frame) => {
    const isMatch = keys.has(frame.func?.key ?? '');
    total.value += isMatch ? frame.value : 0;
    total.base += isMatch ? frame.base : 0;
    isExact &&= isMatch || frame.thin.count === 0;
    return !isMatch;
  });
  if (isPartial || (!isExact && hasNegatives)) return { keys, total, bound: 'about' };
  if (isExact) return { keys, total, bound: '' };
  // No sample is flat in two functions, and each function's cum is exact.
  const flat = found.reduce((sum, row) => sum + row.flat.value, 0);
  const least = found.reduce((most, row) => Math.max(most, row.cum.value), flat);
  return { keys, total: { ...total, value: Math.max(total.value, least) }, bound: 'at least' };
}
