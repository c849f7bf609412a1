// What the reader has folded or unfolded. The parameter `open` lists ids, with a minus before those
// that were folded, so that a choice holds whatever a row would start as.

import * as state from './state.js';

/** @returns {Map<string, boolean>} Whether it is open, by id. */
export function foldingChoices() {
  const entries = state.get('open').split('.').filter(Boolean);
  return new Map(entries.map((entry) => [entry.replace(/^-/, ''), !entry.startsWith('-')]));
}

/**
 * @param {string} id
 * @param {boolean} isOpen
 */
export function setUnfolded(id, isOpen) {
  const entries = [...foldingChoices().set(id, isOpen)].map(([key, is]) => (is ? key : `-${key}`));
  state.set({ open: entries.join('.') }, { isMinor: true });
}
