// What stacktop warned of while it loaded and filtered the profile.

import { h } from '../dom.js';
import { foldingChoices, setUnfolded } from '../folding.js';
import { formatCount } from '../format.js';

const FIRST_WARNINGS = 3;
const ID = 'warnings';

/** @param {string} warning */
const hasSubject = (warning) => warning.includes(': ');

/**
 * Those about the whole come before those about one source, of which there may be thousands.
 * @param {string[]} warnings
 */
export function renderWarnings(warnings) {
  const sorted = [...warnings].sort((a, b) => Number(hasSubject(a)) - Number(hasSubject(b)));
  const choice = foldingChoices().get(ID);
  const shown = choice ? sorted : sorted.slice(0, choice === false ? 0 : FIRST_WARNINGS);
  const isWhole = shown.length === sorted.length;
  const label = isWhole
    ? 'Fold'
    : `Show ${shown.length ? 'all ' : ''}${formatCount(sorted.length, 'warning')}`;
  return h(
    'div',
    { class: 'warnings', role: 'alert' },
    shown.length > 0 && h('ul', {}, ...shown.map((warning) => h('li', 'warning', warning))),
    h('button', { name: ID, onclick: () => setUnfolded(ID, !isWhole) }, label),
  );
}
