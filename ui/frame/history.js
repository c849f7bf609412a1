// On a store: the choice of type, labels and times, above a chart of the totals.

import { ask } from '../data/server.js';
import { fill, h, refill } from '../dom.js';
import { changesFor, setOptions, setup, valueOf } from '../options.js';
import { printSelector } from '../selector.js';
import * as state from '../state.js';
import { stateLink } from '../widgets/link.js';
import { Chart, formatRange } from './history_chart.js';

/** @typedef {import('./history_chart.js').Range} Range */
/** @typedef {import('./history_chart.js').When} When */
/** @typedef {import('../selector.js').Matcher} Matcher */

/**
 * @typedef {object} Choices
 * @property {string} type
 * @property {Matcher[]} matchers
 * @property {string[]} types
 * @property {string[][]} labels Each is a key and then its values.
 * @typedef {Choices & import('./history_chart.js').Totals} History
 */

/**
 * @param {string} label
 * @param {string[]} choices
 * @param {number} chosen
 * @param {(index: number) => state.Changes} changesAt
 */
function picker(label, choices, chosen, changesAt) {
  const select = h(
    'select',
    { name: `store-${label}` },
    ...choices.map((choice) => h('option', {}, choice)),
  );
  select.selectedIndex = chosen;
  select.addEventListener('change', () => state.set(changesAt(select.selectedIndex)));
  return h('label', {}, h('span', 'muted', label), select);
}

/** @param {Choices} choices */
function pickers({ type, matchers, types, labels }) {
  const typePicker = picker('type', types, types.indexOf(type), (index) => ({
    ...changesFor({ sample_index: '' }),
    // Each type comes from its own kind of profile.
    store: printSelector(
      types[index],
      matchers.filter(([key]) => key !== 'profile'),
    ),
  }));
  // A key that is tested but not stored needs a picker too, or the test could not be removed.
  const valuesByKey = new Map([
    ...matchers.map(([key]) => /** @type {[string, string[]]} */ ([key, []])),
    ...labels.map(([key, ...values]) => /** @type {[string, string[]]} */ ([key, values])),
  ]);
  const labelPickers = [...valuesByKey].map(([key, values]) => {
    const own = matchers.filter((matcher) => matcher[0] === key);
    const others = matchers.filter((matcher) => matcher[0] !== key);
    const choices = ['any', ...values];
    let chosen = own.length === 1 && own[0][1] === '=' ? values.indexOf(own[0][2]) + 1 : 0;
    if (own.length && !chosen)
      chosen = choices.push(own.map(([, test, value]) => `${test} ${value}`).join(', ')) - 1;
    return picker(key, choices, chosen, (index) => ({
      store: printSelector(type, index ? [...others, [key, '=', values[index - 1]]] : others),
    }));
  });
  return [typePicker, ...labelPickers];
}

// The server answers all requests with one `now` from the same profiles. A link keeps it, and a
// reload moves it on.
function pinProfiles() {
  const [arrival] = performance.getEntriesByType('navigation');
  const isReload = arrival instanceof PerformanceNavigationTiming && arrival.type === 'reload';
  if (!isReload && state.get('now')) return;
  const now = (Number(setup.now) / 1000).toFixed(3);
  history.replaceState(null, '', state.link({ now, y: state.get('y'), row: state.get('row') }));
}

// Without a base there is nothing to drag, and no column for the side before.
function withoutBase() {
  const by = state.get('by').replace(/before|after|growth/, '');
  return { baserange: 'none', drag: '', by };
}

function normalizeBox() {
  const box = h('input', { type: 'checkbox', name: 'store-normalize' });
  box.addEventListener('change', () => setOptions({ normalize: box.checked ? 'true' : '' }));
  const title = 'Scale to the total of the base, to compare shares and not amounts';
  const element = h('label', { title, hidden: true }, box, 'normalize');
  return {
    element,
    /** @param {boolean} hasBase */
    show(hasBase) {
      element.hidden = !hasBase;
      box.checked = valueOf('normalize') === 'true';
    },
  };
}

const draggedRange = () => (state.get('drag') === 'baserange' ? 'baserange' : 'range');

/**
 * @param {'range' | 'baserange'} parameter
 * @param {string} label
 * @param {{placeholder: string, cleared: () => state.Changes}} empty
 */
function rangeField(parameter, label, { placeholder, cleared }) {
  const radio = h('input', {
    type: 'radio',
    name: 'dragged',
    onchange: () => state.set({ drag: parameter === 'range' ? '' : parameter }, { isMinor: true }),
  });
  const input = h('input', {
    type: 'text',
    name: parameter,
    placeholder,
    'aria-label': label,
    spellcheck: 'false',
    title: 'FROM..UNTIL, such as now-2h..now; or latest',
  });
  input.addEventListener('change', () =>
    state.set(input.value.trim() ? { [parameter]: input.value } : cleared()),
  );
  const clear = h(
    'button',
    {
      class: 'remove',
      'aria-label': `Clear ${label}`,
      onclick: () => state.set(cleared()),
    },
    '×',
  );
  return {
    element: h(
      'div',
      `range-field ${parameter}`,
      h('label', { title: 'What a drag across the chart picks' }, radio, label),
      input,
      clear,
    ),
    /**
     * @param {When | undefined} range
     * @param {string} usual What needs no saying.
     */
    show(range, usual) {
      const text = state.get(parameter) || (range ? formatRange(range) : usual);
      input.value = text === usual || text === 'none' ? '' : text;
      input.placeholder = usual === 'latest' ? 'latest; drag across the chart' : placeholder;
      radio.checked = parameter === draggedRange();
      clear.hidden = input.value === '';
    },
  };
}

/** @param {History} stored */
function windowLinks(stored) {
  /** @type {(when: When) => Range} */
  const endsOf = (when) => (when === 'latest' ? [null, null] : when);
  const [range, baserange] = [stored.range, stored.baserange ?? stored.range].map(endsOf);
  const [from, until] = [
    [range[0], baserange[0]],
    [range[1], baserange[1]],
  ];
  /** @type {(ends: (number | null)[], pick: (...ends: number[]) => number) => number | null} */
  const outer = (ends, pick) => (ends.includes(null) ? null : pick(...ends.map(Number)));
  const hull = formatRange([outer(from, Math.min), outer(until, Math.max)]);
  return [
    hull !== '..' && hull !== state.get('window') && stateLink({ window: hull }, {}, 'Zoom in'),
    state.get('window') && stateLink({ window: '' }, {}, 'Zoom out'),
  ].filter(Boolean);
}

export function createHistory() {
  pinProfiles();
  const range = rangeField('range', 'Show', {
    placeholder: 'all time; drag across the chart',
    cleared: () => ({ range: 'none' }),
  });
  const base = rangeField('baserange', 'Compare with', {
    placeholder: 'nothing; drag with Shift',
    cleared: withoutBase,
  });
  const normalize = normalizeBox();
  const refresh = h(
    'button',
    { class: 'button', title: 'Take in newer profiles', onclick: () => location.reload() },
    'Refresh',
  );
  const chart = new Chart((event) => (event.shiftKey ? 'baserange' : draggedRange()));
  const [choices, links] = [h('div', 'history-row'), h('span', 'window-links')];
  const element = h(
    'section',
    { class: 'history', 'aria-label': 'Stored profiles' },
    choices,
    chart.element,
    h('div', 'history-row', range.element, base.element, normalize.element, links, refresh),
  );
  let latestUpdate = 0;
  /** @type {History | undefined} */
  let shown;

  // The view shows what is wrong with a selector or a range, so here an error changes nothing.
  async function update() {
    const thisUpdate = ++latestUpdate;
    /** @type {History | undefined} */
    const stored = await ask('history', { window: state.get('window') }, (result) => result).catch(
      () => undefined,
    );
    if (thisUpdate !== latestUpdate) return;
    range.show(stored?.range, stored?.isAverage ? 'latest' : '..');
    base.show(stored?.baserange, 'none');
    normalize.show(stored?.baserange !== undefined);
    if (!stored || stored === shown) return;
    shown = stored;
    refill(choices, ...pickers(stored));
    fill(links, ...windowLinks(stored));
    chart.show(stored);
  }
  return { element, update };
}
