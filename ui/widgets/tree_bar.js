// The bar above a flame graph or a call tree: its direction, and the way back from a zoom.

import { PAGE_FRAMES, pageOf, zoomOf } from '../data/tree.js';
import { h } from '../dom.js';
import { formatNumber } from '../format.js';
import { shortNames } from '../names.js';
import * as state from '../state.js';
import { functionEntries } from './function_menu.js';
import { stateLink } from './link.js';
import { menuButton } from './menu.js';

/** @typedef {(import('../data/types.js').Func | null)[]} Path */

const LAST_CRUMBS = 3;

export const isInverted = () => state.isTrue(state.get('invert'));

/** @param {boolean} inverts */
export const directionChanges = (inverts) => ({ invert: inverts ? '1' : '', z: '' });

export function directionSwitch() {
  /** @type {[string, string][]} */
  const choices = [
    ['Top down', 'Start from the roots'],
    ['Inverted', 'Start from the leaves'],
  ];
  return h(
    'div',
    'segments',
    ...choices.map(([label, title], i) =>
      stateLink(
        directionChanges(i === 1),
        { title, 'aria-current': String(isInverted() === (i === 1)) },
        label,
      ),
    ),
  );
}

/**
 * @param {Path} path
 * @param {string} parameter The one that holds the zoom.
 */
export function breadcrumbs(path, parameter) {
  /** @param {number} depth */
  const changesAt = (depth) => ({ [parameter]: zoomOf(path.slice(0, depth + 1)) });
  const labels = path.map((func) => (func ? shortNames(func)[0] : 'all'));
  /** @param {number} depth */
  const crumb = (depth) =>
    stateLink(
      changesAt(depth),
      {
        title: path[depth]?.name,
        'aria-current': String(depth === path.length - 1),
      },
      labels[depth],
    );

  const depths = [...path.keys()].slice(1);
  const folded =
    depths.length > LAST_CRUMBS + 1 ? depths.splice(0, depths.length - LAST_CRUMBS) : [];
  const last = path.at(-1);
  return h(
    'nav',
    { class: 'crumbs', 'aria-label': 'Zoom' },
    crumb(0),
    folded.length > 0 &&
      menuButton(`${folded.length} more`, () =>
        folded.map((depth) => ({
          label: labels[depth],
          action: () => state.set(changesAt(depth)),
        })),
      ),
    ...depths.map(crumb),
    last &&
      h(
        'span',
        'actions',
        menuButton('Actions', () => functionEntries(last)),
      ),
  );
}

/**
 * The way through the pages of a frame's thin children, if one is shown.
 * @param {import('../data/types.js').Tree} tree
 * @param {string} parameter The one that holds the zoom.
 */
export function pager({ page, path, root }, parameter) {
  if (!page) return null;
  const { first, total } = page;
  const end = first + root.children.length;
  /** @type {(label: string, place: number) => HTMLElement} */
  const link = (label, place) => stateLink({ [parameter]: pageOf(path, place) }, {}, label);
  return h(
    'nav',
    { class: 'pager', 'aria-label': 'Pages of thin frames' },
    first > 0 && link('‹ Wider', Math.max(0, first - PAGE_FRAMES)),
    h('span', 'muted', `${formatNumber(first + 1)}–${formatNumber(end)} of ${formatNumber(total)}`),
    end < total && link('Thinner ›', end),
  );
}
