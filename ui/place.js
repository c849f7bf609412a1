// Where the reader is within a view: how far each part is scrolled, and which row is selected.

import * as state from './state.js';
import { listAt } from './widgets/rows.js';

const RESTING_MILLISECONDS = 150;

/**
 * Keeps the place in the URL. Returns what to call once a view is drawn.
 * @param {HTMLElement} stage
 */
export function followPlace(stage) {
  const parts = () => [...stage.querySelectorAll('div[tabindex]:not([hidden])')];
  let hasArrived = true;
  let timer = 0;

  function note() {
    if (hasArrived) return;
    const offsets = parts().map(({ scrollTop }) => Math.round(scrollTop));
    state.setPlace({
      y: offsets.some(Boolean) ? offsets.join('.') : '',
      row: String(listAt(parts()[0])?.selected || ''),
    });
  }

  function restore() {
    if (state.get('row')) listAt(parts()[0])?.select(Number(state.get('row')) || 0);
    if (!state.get('y')) return;
    const offsets = state.get('y').split('.');
    for (const [i, part] of parts().entries()) part.scrollTop = Number(offsets[i]);
  }

  const noteAtRest = () => {
    clearTimeout(timer);
    timer = setTimeout(note, RESTING_MILLISECONDS);
  };
  for (const type of ['scroll', 'keydown', 'click']) stage.addEventListener(type, noteAtRest, true);
  addEventListener('popstate', () => (hasArrived = true));
  return () => {
    if (hasArrived) restore();
    hasArrived = false;
    note();
  };
}
