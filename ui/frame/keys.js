// The keys that work anywhere on the page, and the list of all keys.

import { h, handleKey } from '../dom.js';
import * as state from '../state.js';
import { viewChanges, viewTypes } from '../views/views.js';
import { openDialog } from '../widgets/dialog.js';
import { directionChanges, isInverted } from '../widgets/tree_bar.js';

/** @type {Record<string, [keys: string, meaning: string][]>} */
const HELP = {
  Anywhere: [
    [`1–${viewTypes.length}`, 'Go to a view'],
    ['/', 'Search; Enter goes on to the view'],
    ['f', 'Show or hide the side panel'],
    ['i', 'Invert the flame graph and the call tree'],
    ['t', 'Switch between light and dark'],
    ['Esc', 'Undo the zoom, then the search'],
  ],
  'In a view': [
    ['← ↑ → ↓', 'Move; in the call tree, fold and unfold'],
    ['Enter', 'Zoom to the frame, or choose the row'],
    ['Backspace', 'Zoom out by one frame'],
    ['m', 'Open the menu of the function'],
    ['Tab', 'Go to the next box of the graph'],
    ['+ − 0', 'Zoom the graph in, out, or to fit'],
  ],
  'In the timeline': [
    ['↑ ↓', 'Choose a lane; Tab goes on to its calls'],
    ['w s', 'Zoom in and out, as do + − 0 and Ctrl with the wheel'],
    ['a d', 'Pan, as do Shift with the wheel and a drag with Alt'],
    ['r', 'Set the range to the call, or to what is in sight'],
    ['z', 'Zoom to the range'],
    ['Esc', 'Undo the zoom, then the range'],
  ],
};

export function openHelp() {
  openDialog(
    'Keys',
    ...Object.entries(HELP).flatMap(([title, entries]) => [
      h('h3', {}, title),
      h(
        'dl',
        'keys',
        ...entries.flatMap(([keys, meaning]) => [
          h('dt', {}, ...keys.split(' ').map((key) => h('kbd', {}, key))),
          h('dd', {}, meaning),
        ]),
      ),
    ]),
  );
}

/** @param {{focusSearch: () => void, togglePanel: () => void, toggleTheme: () => void}} actions */
export function listenForKeys({ focusSearch, togglePanel, toggleTheme }) {
  const views = viewTypes.map((type, i) => [i + 1, () => state.set(viewChanges(type))]);
  document.addEventListener('keydown', (event) => {
    if (
      event.target instanceof Element &&
      event.target.closest('input:not([type=checkbox], [type=radio]), dialog')
    )
      return;
    handleKey(event, {
      ...Object.fromEntries(views),
      '/': focusSearch,
      f: togglePanel,
      i: () => state.set(directionChanges(!isInverted())),
      t: toggleTheme,
      '?': openHelp,
      Escape: () => state.set(state.get('z') ? { z: '' } : { q: '' }),
    });
  });
}
