// What can be done with a function, in any view.

import { escapePattern, patternOf, shortNames } from '../names.js';
import { setOptions, valueOf } from '../options.js';
import * as state from '../state.js';
import { openMenu } from './menu.js';

/** @typedef {import('../data/types.js').Func} Func */
/** @typedef {import('./menu.js').Entry} Entry */

/**
 * The changes that make a function the subject of the views that have one.
 * @param {Func | null} func
 */
export function subjectChanges(func) {
  const node = func && func.name !== func.symbol ? func.key : '';
  return { p: func ? patternOf(func) : '', node, zcallers: '', zcallees: '' };
}

/** @type {(view: string, func: Func) => () => void} */
const showIn = (view, func) => () => state.set({ view, ...subjectChanges(func) });

/**
 * @param {Func} func
 * @returns {Entry[]}
 */
function serverEntries(func) {
  const pattern = patternOf(func);
  /** @param {string} name */
  const replace = (name) => () => setOptions({ [name]: pattern });
  /** @param {string} name */
  const extend = (name) => () =>
    setOptions({ [name]: [valueOf(name), pattern].filter(Boolean).join('|') });
  return [
    { label: 'Peek', action: showIn('peek', func) },
    { label: 'Source', action: showIn('source', func) },
    { label: 'Disassembly', action: showIn('disasm', func) },
    '',
    { label: 'Focus', detail: 'only stacks with it', action: replace('focus') },
    { label: 'Ignore', detail: 'only stacks without it', action: extend('ignore') },
    { label: 'Hide', detail: 'take it out of stacks', action: extend('hide') },
    { label: 'Show from', detail: 'start stacks at it', action: replace('show_from') },
    '',
  ];
}

/**
 * @param {Func} func
 * @returns {Entry[]}
 */
export function functionEntries(func) {
  /** @type {Entry[]} */
  const entries = [
    { label: 'Callers and callees', action: showIn('flamegraph', func) },
    ...(state.isStandalone ? [] : serverEntries(func)),
    {
      label: 'Find in the flame graph',
      action: () =>
        state.set({
          view: 'flamegraph',
          p: '',
          z: '',
          node: '',
          q: func.symbol ? func.name : `^${escapePattern(func.name)}$`,
        }),
    },
  ];
  // Browsers offer the clipboard only on loopback and over HTTPS.
  const copy = { label: 'Copy name', action: () => navigator.clipboard.writeText(func.name) };
  return isSecureContext ? [...entries, copy] : entries;
}

/**
 * @param {{x: number, y: number}} point
 * @param {Func} func
 * @param {Entry[]} ownEntries Those of the view, which come first.
 */
export function openFunctionMenu(point, func, ownEntries = []) {
  openMenu(point, [shortNames(func)[0], ...ownEntries, ...functionEntries(func)]);
}
