// The search field, and the total of what it finds.

import { h, handleKey } from '../dom.js';
import { formatCount, formatSides, formatWithShare } from '../format.js';
import * as state from '../state.js';

/** @typedef {import('../data/types.js').Search} Search */
/** @typedef {import('../data/types.js').Summary} Summary */

const TYPING_MILLISECONDS = 80;

/**
 * @param {Search} search
 * @param {Summary} summary
 */
function describe({ keys, total, bound }, summary) {
  if (keys.size === 0) return 'no match';
  const count = formatCount(keys.size, 'function');
  if (!total) return count;
  const amount = summary.isDiff
    ? formatSides(total, summary)
    : formatWithShare(total.value, summary);
  return `${bound} ${amount} in ${count}`.trim();
}

/**
 * The search's text, or "" if it is faulty: the field shows that, and views go on without it.
 * @param {import('../data/types.js').Backend} backend
 */
export async function validSearch(backend) {
  const text = state.get('q');
  try {
    if (text) await backend.search(text);
    return text;
  } catch {
    return '';
  }
}

/** @param {() => void} focusView */
export function createSearch(focusView) {
  const input = h('input', {
    type: 'search',
    placeholder: 'Search',
    'aria-label': 'Search',
    spellcheck: 'false',
    autocomplete: 'off',
  });
  const result = h('span', { class: 'search-result', role: 'status' });
  let timer = 0;

  // A search is one step for Back, however many letters it has.
  const commit = () => {
    clearTimeout(timer);
    timer = 0;
    state.set({ q: input.value }, { isMinor: Boolean(state.get('q') && input.value) });
  };
  const leave = () => {
    commit();
    focusView();
  };
  input.addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(commit, TYPING_MILLISECONDS);
  });
  input.addEventListener('keydown', (event) =>
    handleKey(event, {
      Enter: leave,
      Escape() {
        input.value = '';
        leave();
      },
    }),
  );

  /**
   * @param {Search | Error | null} found
   * @param {Summary | null} summary
   */
  function show(found, summary) {
    if (!timer) input.value = state.get('q');
    // Without a summary the page itself shows what is wrong.
    const isBad =
      found instanceof Error && (summary !== null || found.message.startsWith('search: '));
    input.setAttribute('aria-invalid', String(isBad));
    result.classList.toggle('field-error', isBad);
    if (found instanceof Error)
      result.textContent = isBad ? found.message.replace('search: ', '') : '';
    else result.textContent = found && summary ? describe(found, summary) : '';
    result.title = result.textContent;
  }
  return {
    element: h('div', 'search', result, h('label', 'search-field', input, h('kbd', {}, '/'))),
    focus: () => input.select(),
    show,
  };
}
