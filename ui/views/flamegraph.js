// The flame graph: of the whole profile, or of the callers and callees of one function.

import { isComplete } from '../data/tree.js';
import { fill, h } from '../dom.js';
import { showsChanges } from '../flame/colours.js';
import { Flame } from '../flame/flame.js';
import { formatCount, formatWithShare } from '../format.js';
import { validSearch } from '../frame/search.js';
import * as state from '../state.js';
import { subjectChanges } from '../widgets/function_menu.js';
import { stateLink } from '../widgets/link.js';
import { breadcrumbs, directionSwitch, isInverted, pager } from '../widgets/tree_bar.js';

/** @typedef {import('../data/types.js').Context} Context */
/** @typedef {import('../data/types.js').Tree} Tree */

/**
 * @param {Context} context
 * @param {Tree[]} trees
 */
function legend({ summary, search }, ...trees) {
  /** @param {string} kind @param {string} text */
  const entry = (kind, text) => h('span', 'key', h('i', `swatch ${kind}`), text);
  const colours = showsChanges(summary)
    ? [
        h('span', 'key', 'shrank', h('i', 'swatch changes'), 'grew'),
        h(
          'span',
          {},
          summary.isDiff ? 'Width is before plus after' : 'Width is the size of the changes',
        ),
      ]
    : search
      ? [entry('found', 'matches the search')]
      : [
          entry('packages', 'a colour for each package'),
          entry('library', 'runtime and standard library'),
        ];
  const thin = state.isStandalone
    ? 'the thinnest frames are left out of this file; the table is exact'
    : 'thin frames: click to open';
  const doubts = [...new Set(trees.map(({ doubt }) => doubt))].filter(Boolean);
  return [
    ...colours,
    entry('inlined', 'inlined'),
    trees.some(({ root }) => !isComplete(root)) && entry('thin', thin),
    doubts.length > 0 &&
      h('span', {}, `${doubts.join(' and ')}: the frames that were left out may change this value`),
  ];
}

/**
 * @param {import('../data/types.js').Backend} backend
 * @returns {import('../data/types.js').View}
 */
export function createFlamegraphView(backend) {
  const whole = new Flame('Flame graph', 'z');
  const callers = new Flame('Callers', 'zcallers', { growsUp: true });
  const callees = new Flame('Callees', 'zcallees');
  const [topBar, middleBar] = [h('div', 'bar'), h('div', 'bar')];
  const footer = h('div', 'footer');
  const element = h(
    'div',
    'view',
    topBar,
    whole.element,
    callers.element,
    middleBar,
    callees.element,
    footer,
  );

  /** @param {boolean} hasPivot */
  const arrange = (hasPivot) => {
    whole.element.hidden = hasPivot;
    for (const part of [callers.element, middleBar, callees.element]) part.hidden = !hasPivot;
  };

  /** @param {import('../data/types.js').TreeRequest} request */
  const loadTree = (request) =>
    Promise.all([
      backend.tree(request),
      validSearch(backend).then((text) => backend.thinMatches(request, text)),
    ]);

  async function loadWhole() {
    const [tree, matches] = await loadTree({ isInverted: isInverted(), zoom: state.get('z') });
    return (/** @type {Context} */ context) => {
      arrange(false);
      fill(topBar, directionSwitch(), breadcrumbs(tree.path, 'z'), pager(tree, 'z'));
      fill(footer, ...legend(context, tree));
      whole.show(tree, context, isInverted(), matches);
    };
  }

  /** @param {import('../data/types.js').Subject} pivot */
  async function loadAround(pivot) {
    const [[above, matchesAbove], [below, matchesBelow]] = await Promise.all([
      loadTree({ isInverted: true, pivot, zoom: state.get('zcallers') }),
      loadTree({ isInverted: false, pivot, zoom: state.get('zcallees') }),
    ]);
    if (below.root.width === 0)
      throw new Error(`no sample that the filters leave has ${below.path[0]?.name}`);
    return (/** @type {Context} */ context) => {
      arrange(true);
      const choice =
        above.candidates > 1 &&
        `the heaviest of ${formatCount(above.candidates, 'matching function')}`;
      fill(
        topBar,
        h('h2', {}, 'Callers'),
        breadcrumbs(above.path, 'zcallers'),
        pager(above, 'zcallers'),
        choice && h('span', 'muted', choice),
        stateLink(subjectChanges(null), { class: 'button' }, 'Whole profile'),
      );
      fill(
        middleBar,
        h('h2', {}, 'Callees'),
        breadcrumbs(below.path, 'zcallees'),
        pager(below, 'zcallees'),
        h('span', 'muted', formatWithShare(below.root.value, context.summary)),
      );
      fill(footer, ...legend(context, above, below));
      callers.show(above, context, true, matchesAbove);
      callees.show(below, context, false, matchesBelow);
    };
  }

  return {
    element,
    load: () =>
      state.get('p')
        ? loadAround({ pattern: state.get('p'), key: state.get('node') })
        : loadWhole(),
  };
}
