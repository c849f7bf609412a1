// The first page of stacktop serve. It asks the server anew every few seconds.

import { fetchAnswer } from '../data/server.js';
import { fill, h, refill, watchClicks } from '../dom.js';
import { formatCount } from '../format.js';
import { startTheme } from '../frame/theme.js';
import * as state from '../state.js';
import { notice } from '../widgets/cells.js';
import { stateLink } from '../widgets/link.js';
import { servicesSection } from './services.js';
import { targetsSection } from './targets.js';

/**
 * @typedef {import('./services.js').Costs & import('./targets.js').Targets & State} Overview
 * @typedef {{types: string[], problem: string, backlog: number}} State
 */

const PERIODS = ['5m', '15m', '1h', '6h', '1d', '7d'];
const USUAL_PERIOD = '1h';
const RENEWAL_MILLIS = 10_000;

const toggleTheme = startTheme(() => {});
const controls = h('nav', { class: 'overview-controls', 'aria-label': 'Type and period' });
const stage = h('main', 'stage overview');
const endOfClick = watchClicks();
let latestRefresh = 0;
let renewal = 0;

/** @param {Overview | null} overview */
function showControls(overview) {
  const names = overview ? [...new Set([...overview.types, overview.type])].sort() : [];
  const types = h(
    'select',
    { name: 'type', 'aria-label': 'Sample type' },
    ...names.map((name) => h('option', { value: name, selected: name === overview?.type }, name)),
  );
  types.addEventListener('change', () => state.set({ type: types.value }));
  const chosen = state.get('period') || USUAL_PERIOD;
  const periods = [...new Set([...PERIODS, chosen])].map((period) =>
    stateLink(
      { period },
      { class: 'button', name: period, 'aria-current': String(period === chosen) },
      period,
    ),
  );
  refill(controls, names.length > 0 && types, ...periods);
}

/** @param {Overview} overview */
function sections(overview) {
  const { backlog, problem } = overview;
  const waiting = `The store takes no profiles. The spool holds ${formatCount(backlog, 'profile')}.`;
  return [
    backlog > 0 && h('p', 'overview-alert', waiting),
    problem ? notice('The store cannot be read', problem) : servicesSection(overview),
    overview.targetCount > 0 && targetsSection(overview),
  ];
}

async function refresh() {
  const thisRefresh = ++latestRefresh;
  clearTimeout(renewal);
  const query = new URLSearchParams({
    type: state.get('type'),
    period: state.get('period') || USUAL_PERIOD,
  });
  const start = performance.now();
  /** @type {Overview | Error} */
  const overview = await fetchAnswer(`api/overview?${query}`).then(
    ({ result }) => result,
    (error) => error,
  );
  // A page that is costly to make is renewed less often.
  const pause = Math.max(RENEWAL_MILLIS, 20 * (performance.now() - start));
  await endOfClick();
  if (thisRefresh !== latestRefresh) return;
  showControls(overview instanceof Error ? null : overview);
  if (overview instanceof Error) fill(stage, notice('This cannot be shown', overview.message));
  else refill(stage, ...sections(overview));
  stage.setAttribute('aria-busy', 'false');
  renewal = setTimeout(renew, pause);
}

// Neither a hidden tab, nor under an open list or a selection of text.
function renew() {
  const isInUse = controls.querySelector('select:focus') || getSelection()?.type === 'Range';
  if (document.hidden || isInUse) renewal = setTimeout(renew, 1000);
  else refresh();
}

function load() {
  stage.setAttribute('aria-busy', 'true');
  refresh();
}

document.title = 'Overview · stacktop';
fill(
  document.body,
  h(
    'header',
    'header overview-header',
    h('span', 'brand', h('i', 'logo'), 'stacktop'),
    controls,
    h(
      'button',
      { class: 'button round', 'aria-label': 'Light or dark', onclick: toggleTheme },
      h('i', 'half-moon'),
    ),
  ),
  stage,
);
state.onChange(load);
load();
