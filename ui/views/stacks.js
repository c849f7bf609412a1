// Equal stacks in groups, the largest first: for hangs and leaks.

import { ask, routeLink } from '../data/server.js';
import { classes, fill, h, pointBelow } from '../dom.js';
import { foldingChoices, setUnfolded } from '../folding.js';
import {
  formatChange,
  formatCount,
  formatShare,
  formatSides,
  formatValue,
  toneOf,
} from '../format.js';
import { validSearch } from '../frame/search.js';
import { idOf } from '../hash.js';
import { baseName, placeOf, shortNames, shortPlaceOf } from '../names.js';
import * as state from '../state.js';
import { badge, notice } from '../widgets/cells.js';
import { openFunctionMenu } from '../widgets/function_menu.js';
import { stateLink } from '../widgets/link.js';

/** @typedef {import('../data/types.js').Func} Func */
/** @typedef {import('../data/types.js').Context} Context */

/**
 * Where recursion is folded, the last `cycle` frames come `times` more times.
 * @typedef {[func: number, isFirstOwn: boolean, isFound: boolean, cycle?: number, times?: number]} StackFrame
 */

/**
 * @typedef {object} Group
 * @property {number} value
 * @property {number} base
 * @property {string} alarm `crash`, `panic`, `deadlock` or empty.
 * @property {string} message The alarm's.
 * @property {boolean} isIdle
 * @property {number} threads How many were in it, or 0.
 * @property {import('../data/types.js').Label[]} labels
 * @property {number[]} wait The shortest and the longest in seconds, or nothing.
 * @property {StackFrame[]} frames The leaf first.
 */

/**
 * In a deadlock the thread waits for the lock, and the next one holds that.
 * @typedef {{thread: string, lock: string, frames: number[]}} ThreadAtLock
 */

/**
 * @typedef {object} Diagnosis
 * @property {ThreadAtLock[][]} deadlocks
 * @property {(ThreadAtLock & {locks: number, waiters: number, value: number})[]} holders
 * @property {number} holderCount Those that are left out too.
 * @property {boolean} countsThreads
 */

/**
 * `question` stays the same when more groups are fetched, so that the reader keeps their place.
 * @typedef {Diagnosis & {groups: Group[], count: number, functions: Func[], question: string}} Stacks
 */

const UNFOLDED_GROUPS = 5;
const MAX_FRAMES = 1000;

/**
 * In its two largest units, such as "6 d 5 h".
 * @param {number} seconds
 */
function describeTime(seconds) {
  const counts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  const parts = ['d', 'h', 'min', 's'].map(
    (unit, i) => counts[i] >= 1 && `${Math.floor(counts[i])} ${unit}`,
  );
  const first = parts.findIndex(Boolean);
  return first < 0
    ? 'under 1 min'
    : parts
        .slice(first, first + 2)
        .filter(Boolean)
        .join(' ');
}

/** @param {number[]} range */
function describeWait(range) {
  const texts = range.map(describeTime);
  return `waiting ${[...new Set(texts)].join(' to ')}`;
}

/**
 * @param {import('../data/types.js').Label} label
 * @param {import('../data/types.js').Summary} summary
 */
function describeLabel({ count, values }, summary) {
  const texts = values.map(({ text, value }) =>
    count > 1 ? `${text} (${formatValue(value, summary)})` : text,
  );
  return texts.join(', ') + (count > values.length ? ` and ${count - values.length} more` : '');
}

/**
 * @param {Func} func
 * @param {boolean} isFirstOwn
 * @param {boolean} isFound
 */
function renderFrame(func, isFirstOwn, isFound) {
  const row = h(
    'button',
    {
      class: classes(
        'row',
        isFirstOwn && 'first-own',
        !func.isOwn && 'library',
        isFound && 'found',
      ),
      onclick: () => openFunctionMenu(pointBelow(row), func),
    },
    h(
      'span',
      'name',
      h('span', 'function', func.symbol || func.name),
      h('span', { class: 'place', title: placeOf(func) }, shortPlaceOf(func)),
    ),
  );
  return row;
}

/**
 * @param {Stacks} stacks
 * @param {Context} context
 */
function renderDiagnosis({ deadlocks, holders, holderCount, countsThreads, functions }, context) {
  /**
   * @param {string} text
   * @param {number[]} frames
   */
  const renderWait = (text, frames) =>
    h(
      'div',
      'frames',
      h('p', {}, text),
      ...frames.map((number, i) => renderFrame(functions[number], i === 0, false)),
    );
  const cycles = deadlocks.map((steps) =>
    h(
      'section',
      'card diagnosis',
      h('h3', 'problem', `Deadlock of ${formatCount(steps.length, 'thread')}`),
      ...steps.map(({ thread, lock, frames }, i) => {
        const holder = steps.length > 1 ? steps[(i + 1) % steps.length].thread : 'itself';
        return renderWait(`${thread} waits for ${lock || 'a lock'}, held by ${holder}`, frames);
      }),
    ),
  );
  const rows = holders.map(({ thread, lock, locks, waiters, value, frames }) => {
    const now = waiters === 1 ? 'waits' : 'wait';
    const verb = countsThreads ? now : `waited ${formatValue(value, context.summary)}`;
    const what = (lock || 'a lock') + (locks > 1 ? ` and ${locks - 1} more` : '');
    const text = `${formatCount(waiters, 'thread')} ${verb} for ${what}, held by ${thread}`;
    return renderWait(text, frames);
  });
  if (holderCount > rows.length) rows.push(renderWait(`And ${holderCount - rows.length} more`, []));
  return rows.length
    ? [...cycles, h('section', 'card diagnosis', h('h3', {}, 'Holders'), ...rows)]
    : cycles;
}

/**
 * @param {Group} group
 * @param {Func[]} functions
 * @param {Context} context
 * @param {boolean} startsOpen
 */
function createCard(group, functions, { summary }, startsOpen) {
  const { value, alarm, message, isIdle, threads, labels, wait, frames } = group;
  const id = idOf(
    [
      alarm + message,
      ...frames.map(([func, , , , times = '']) => functions[func].key + times),
    ].join('.'),
  );
  const func = functions[frames.find(([, isFirstOwn]) => isFirstOwn)?.[0] ?? -1];
  const states = labels.find(({ key }) => key === 'state');
  const sides = formatSides(group, summary);
  const body = h('div', 'frames');
  const fillBody = () =>
    fill(
      body,
      message && h('p', 'problem', `${alarm}: ${message}`),
      ...labels
        .filter((label) => label !== states)
        .map((label) =>
          h('p', 'muted', `${label.key.replace('_', ' ')}: ${describeLabel(label, summary)}`),
        ),
      h(
        'div',
        {},
        ...frames
          .slice(0, MAX_FRAMES)
          .flatMap(([number, isFirstOwn, isFound, cycle, times]) => [
            renderFrame(functions[number], isFirstOwn, isFound),
            times
              ? h(
                  'p',
                  'repeat muted',
                  `… the ${cycle === 1 ? 'frame' : `${cycle} frames`} above, ${formatCount(times, 'more time')}`,
                )
              : null,
          ]),
      ),
      frames.length > MAX_FRAMES &&
        h('p', 'muted', `And ${formatCount(frames.length - MAX_FRAMES, 'outer frame')}`),
    );

  /** @param {MouseEvent} event */
  const onclick = (event) => {
    event.preventDefault();
    setUnfolded(id, !element.open);
  };
  /** @type {HTMLDetailsElement} */
  const element = h(
    'details',
    'card',
    h(
      'summary',
      { onclick },
      h('span', classes('size', toneOf(value, summary)), formatChange(value, summary)),
      h('span', 'muted portion', summary.isDiff ? sides : formatShare(value, summary)),
      h(
        'span',
        'name',
        h('span', 'function', func ? shortNames(func)[1] : 'without frames'),
        func && h('span', 'place', baseName(placeOf(func))),
      ),
      alarm && badge(alarm, 'alarm'),
      threads > 0 && badge(formatCount(threads, 'thread')),
      isIdle && badge('idle'),
      states && badge(describeLabel(states, summary)),
      wait.length > 0 && badge(describeWait(wait), 'waiting'),
    ),
    body,
  );
  /** @param {Map<string, boolean>} choices */
  const fold = (choices) => {
    element.open = choices.get(id) ?? startsOpen;
    if (element.open && !body.firstChild) fillBody();
  };
  return { element, fold };
}

/**
 * @param {import('../data/types.js').Backend} backend
 * @returns {import('../data/types.js').View}
 */
export function createStacksView(backend) {
  const pane = h('div', { class: 'details', tabindex: 0 });
  const footer = h('div', 'footer');
  /** @type {Stacks | undefined} */
  let shown;
  /** @type {ReturnType<typeof createCard>[]} */
  let cards = [];

  async function load() {
    const q = await validSearch(backend);
    const question = routeLink('stacks', { q });
    /** @type {Stacks} */
    const stacks = await ask('stacks', { q, groups: state.get('groups') }, (result, functions) => ({
      ...result,
      functions,
      question,
    }));
    return (/** @type {Context} */ context) => {
      const { groups, count, functions } = stacks;
      const isPartial = groups.length < count;
      fill(
        footer,
        h(
          'span',
          {},
          (isPartial ? `The first ${groups.length} of ` : '') +
            formatCount(count, context.summary.isDiff ? 'changed stack' : 'distinct stack'),
        ),
        isPartial && stateLink({ groups: String(groups.length * 2 || 100) }, {}, 'Show more'),
      );
      if (stacks !== shown) {
        const isExtension = shown?.question === stacks.question;
        shown = stacks;
        cards = groups.map((group, i) =>
          createCard(group, functions, context, i < UNFOLDED_GROUPS),
        );
        fill(
          pane,
          ...renderDiagnosis(stacks, context),
          count === 0 && notice(q ? 'No stack matches the search' : 'No stack has changed'),
          ...cards.map(({ element }) => element),
        );
        if (!isExtension) pane.scrollTop = 0;
      }
      const choices = foldingChoices();
      for (const card of cards) card.fold(choices);
    };
  }
  return { element: h('div', 'view stacks', pane, footer), load };
}
