// Puts the page together, and draws it anew whenever the URL changes.

import { serverBackend } from './data/server.js';
import { fill, h, watchClicks } from './dom.js';
import { hideTooltip } from './flame/tooltip.js';
import { createHeader } from './frame/header.js';
import { listenForKeys } from './frame/keys.js';
import { createPanel } from './frame/panel.js';
import { createSearch } from './frame/search.js';
import { createStatus } from './frame/status.js';
import { startTheme } from './frame/theme.js';
import { once } from './memo.js';
import { setup, valueOf } from './options.js';
import { followPlace } from './place.js';
import * as state from './state.js';
import { currentViewType, viewChanges, viewTypes } from './views/views.js';
import { notice } from './widgets/cells.js';
import { stateLink } from './widgets/link.js';

/** @typedef {import('./data/types.js').Summary} Summary */

const toggleTheme = startTheme(refresh);
const backend = state.isStandalone
  ? await (await import('./data/file.js')).openFileBackend()
  : serverBackend;
const views = new Map(
  viewTypes.map((type) => [type, once(async () => (await type.load())(backend))]),
);

const stage = h('main', 'stage');
const focusView = () => {
  const target = stage.querySelector('[tabindex]:not([hidden])');
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
};
const settlePlace = followPlace(stage);
const header = createHeader(toggleTheme, backend);
const tabs = h('nav', { class: 'tabs', 'aria-label': 'Views' });
const search = createSearch(focusView);
const status = createStatus(backend.fixedFilters);
const panel = createPanel();
const storeHistory = setup.isStore ? (await import('./frame/history.js')).createHistory() : null;
const endOfClick = watchClicks();
let latestRefresh = 0;

/**
 * @template T
 * @param {Promise<T>} promise
 */
const orError = (promise) => promise.catch((/** @type {Error} */ error) => error);

/** @param {Summary} summary */
function emptyNotice({ total, types }) {
  if (total === 0 && valueOf('time_range')) return notice('No samples', 'The time range has none.');
  return notice(
    'No samples',
    total === 0 && types.length > 1
      ? 'This sample type adds up to 0 here. Choose another, or remove a filter.'
      : total === 0
        ? 'There is nothing in this profile to show.'
        : 'The filters leave nothing.',
  );
}

function noTimesNotice() {
  return notice(
    'This profile has no times',
    'It says where the time went, but not when. Recordings have times, as do files from perf, V8 ' +
      'and speedscope. Stores and -base drop them.',
  );
}

/** @param {Error} error */
function errorNotice({ message }) {
  // These have no control of their own while there is nothing to show.
  const remedy =
    state.get('p') && !currentViewType().hasSubject
      ? stateLink({ p: '', node: '' }, {}, 'Show the whole profile')
      : state.get('si') &&
        message.includes('sample') &&
        stateLink({ si: '' }, {}, 'Show the usual sample type');
  return notice('This cannot be shown', message, remedy);
}

/** @param {HTMLElement} content */
function putOnStage(content) {
  if (content.parentNode === stage) return;
  hideTooltip();
  fill(stage, content);
}

async function refresh() {
  const thisRefresh = ++latestRefresh;
  const type = currentViewType();
  stage.setAttribute('aria-busy', 'true');
  const view = /** @type {import('./data/types.js').View} */ (await views.get(type)?.());
  await endOfClick();
  if (thisRefresh !== latestRefresh) return;
  fill(
    tabs,
    ...viewTypes.map((other) =>
      stateLink(viewChanges(other), { 'aria-current': String(other === type) }, other.label),
    ),
  );
  tabs
    .querySelector('[aria-current=true]')
    ?.scrollIntoView({ block: 'nearest', inline: 'nearest' });

  const [described, draw, found] = await Promise.all([
    orError(backend.summary()),
    orError(view.load()),
    state.get('q') ? orError(backend.search(state.get('q'))) : null,
    storeHistory?.update(),
  ]);
  await endOfClick();
  if (thisRefresh !== latestRefresh) return;

  const summary = described instanceof Error ? null : described;
  const error = [described, draw].find((result) => result instanceof Error);
  header.show(summary);
  status.show(summary);
  search.show(found, summary);
  panel.show(summary, error?.message ?? '');
  if (type.spansAllTime && summary && !summary.hasTimes) {
    putOnStage(noTimesNotice());
  } else if (summary?.isEmpty && !(type.spansAllTime && valueOf('time_range'))) {
    putOnStage(emptyNotice(summary));
  } else if (error) {
    putOnStage(errorNotice(error));
  } else if (summary && !(draw instanceof Error)) {
    putOnStage(view.element);
    draw({ summary, search: found instanceof Error ? null : found });
  }
  settlePlace();
  if (document.activeElement === document.body) focusView();
  stage.setAttribute('aria-busy', 'false');
}

fill(
  document.body,
  header.element,
  storeHistory?.element,
  h('div', 'toolbar', tabs, search.element, panel.button),
  status.element,
  h('div', 'workspace', stage, panel.element),
);
listenForKeys({ focusSearch: search.focus, togglePanel: panel.toggle, toggleTheme });
state.onChange(refresh);
refresh();
