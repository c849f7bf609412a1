// The top line: what the profile is, its sample type, and the menus of the whole page.

import { fill, h } from '../dom.js';
import { formatValue, formatWithShare, TIME_UNITS } from '../format.js';
import { baseName } from '../names.js';
import { setup } from '../options.js';
import * as state from '../state.js';
import { openDialog } from '../widgets/dialog.js';
import { menuButton } from '../widgets/menu.js';
import { configEntries } from './configs.js';
import { downloadEntries } from './downloads.js';
import { openHelp } from './keys.js';

/** @typedef {import('../data/types.js').Summary} Summary */

/** The end of a store's query. */
export const RANGE = /@([^"]*)$/;

/** @param {Summary} summary */
function describeTotal(summary) {
  const { total, shown, duration, isDiff, isMean, hasNegatives, baseSource } = summary;
  if (isDiff)
    return shown.base === total
      ? ''
      : `shares are of ${formatValue(total, summary)}, the unfiltered total`;
  const whole = `${formatValue(total, summary)}${isMean ? ' on average' : hasNegatives ? '' : ' total'}`;
  const time = duration && !baseSource ? ` in ${formatValue(duration, { units: TIME_UNITS })}` : '';
  if (hasNegatives) return `net ${formatValue(shown.value, summary)}, of ${whole} that changed`;
  return `${shown.value === total ? '' : `${formatWithShare(shown.value, summary)} of `}${whole}${time}`;
}

/**
 * A file's name without its folders. Any other source stays whole.
 * @param {string} source
 */
export const shortSource = (source) => (/^[\w+]+:/.test(source) ? source : baseName(source));

/**
 * @param {() => void} toggleTheme
 * @param {import('../data/types.js').Backend} backend
 */
export function createHeader(toggleTheme, backend) {
  const title = h('button', { class: 'title', title: 'About this profile' });
  const types = h('select', { 'aria-label': 'Sample type', hidden: true });
  types.addEventListener('change', () => state.set({ si: types.value }));
  const total = h('span', 'total');
  const element = h(
    'header',
    'header',
    h('span', 'brand', h('i', 'logo'), 'stacktop'),
    setup.hasOverview && h('a', { class: 'button to-overview', href: 'overview' }, '← Overview'),
    title,
    types,
    total,
    !state.isStandalone && menuButton('Saved', configEntries),
    !state.isStandalone && menuButton('Download', () => downloadEntries(backend)),
    h(
      'button',
      {
        class: 'button round',
        title: 'Light or dark (t)',
        'aria-label': 'Light or dark',
        onclick: toggleTheme,
      },
      h('i', 'half-moon'),
    ),
    h(
      'button',
      { class: 'button round', title: 'Keys (?)', 'aria-label': 'Keys', onclick: openHelp },
      '?',
    ),
  );

  /** @param {Summary | null} summary */
  function show(summary) {
    total.textContent = summary ? describeTotal(summary) : '';
    // After an error a file is still the same file, but a store's query may be another.
    title.hidden = !summary && Boolean(setup.isStore);
    if (!summary) return;
    const [source, program] = [
      setup.isStore ? summary.source.replace(RANGE, '') : shortSource(summary.source),
      baseName(summary.program),
    ];
    document.title = `${program || source} ${summary.types[summary.typeIndex]} · stacktop`;
    fill(title, h('b', {}, program || source), program && h('span', 'muted', source));
    title.onclick = () =>
      openDialog(
        'About this profile',
        h('pre', {}, `Source: ${summary.source}\n${summary.legend}`),
      );
    // Two types can have one name, and a name can look like a number.
    fill(
      types,
      ...summary.types.map((name, i) =>
        h(
          'option',
          { value: summary.types.indexOf(name) === i && /^\D/.test(name) ? name : i },
          name,
        ),
      ),
    );
    types.selectedIndex = summary.typeIndex;
    types.hidden = Boolean(setup.isStore);
  }
  return { element, show };
}
