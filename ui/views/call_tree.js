// The call tree, which unfolds row by row.

import { findOutermost, isComplete, PAGE_FRAMES, pathTo, zoomOf } from '../data/tree.js';
import { classes, fill, h } from '../dom.js';
import { foldingChoices, setUnfolded } from '../folding.js';
import { describeThin } from '../format.js';
import { validSearch } from '../frame/search.js';
import { idOf } from '../hash.js';
import * as state from '../state.js';
import { amountCells, badge, cell, nameParts, valueCell } from '../widgets/cells.js';
import { openFunctionMenu } from '../widgets/function_menu.js';
import { Rows } from '../widgets/rows.js';
import { breadcrumbs, directionSwitch, isInverted } from '../widgets/tree_bar.js';

/** @typedef {import('../data/types.js').Frame} Frame */
/** @typedef {import('../data/types.js').Tree} Tree */
/** @typedef {import('../data/types.js').Context} Context */

/**
 * @typedef {object} Line
 * @property {Frame} frame
 * @property {Line | null} parent
 * @property {number} level
 * @property {string} id A hash of its path from the root before any zoom.
 * @property {boolean} isOpen
 * @property {boolean} isThin It stands for the frame's children that were left out.
 */

const OPEN_SHARE = 0.15; // Frames as wide as this start unfolded,
const OPEN_LEVELS = 24; // down to this level.
const REVEALED_MATCHES = 5; // So do those above the widest matches of a search.
const MISSED_SHARE = 0.01; // An unfolded frame is fetched anew if it lacks this much.

/** @param {Frame} frame */
const hasChildren = (frame) => frame.children.length > 0 || frame.thin.count > 0;

/**
 * The root has no function, and stands for the direction.
 * @type {(parentId: string, func: Frame['func']) => string}
 */
const idBelow = (parentId, func) => idOf(`${parentId}.${func?.key ?? isInverted()}`);

/**
 * The ids of the lines that must be unfolded for the widest matches to be in sight.
 * @param {Tree} tree
 * @param {Set<string>} keys
 */
function idsAboveMatches(tree, keys) {
  const matches = findOutermost(tree.root, ({ func }) => keys.has(func?.key ?? ''));
  /** @type {Set<string>} */
  const above = new Set();
  for (const match of matches.sort((a, b) => b.width - a.width).slice(0, REVEALED_MATCHES)) {
    let id = '';
    for (const func of pathTo(tree, match).slice(0, -1)) above.add((id = idBelow(id, func)));
  }
  return above;
}

/**
 * @param {Tree} tree
 * @param {Map<string, Frame>} refined Frames that were fetched in more detail, by id.
 * @param {Set<string>} revealing The ids that start unfolded, however thin.
 */
function listLines({ root, path }, refined, revealing) {
  const choices = foldingChoices();
  /** @type {(frame: Frame, parent: Line | null) => Line} */
  const lineOf = (frame, parent) => {
    const id = parent ? idBelow(parent.id, frame.func) : path.reduce(idBelow, '');
    const level = parent ? parent.level + 1 : 0;
    const isWide = frame.width >= root.width * OPEN_SHARE && level < OPEN_LEVELS;
    const isOpen = hasChildren(frame) && (choices.get(id) ?? (isWide || revealing.has(id)));
    const finer = refined.get(id);
    const best = finer ? { ...finer, isInlined: frame.isInlined } : frame;
    return { frame: best, parent, level, id, isOpen, isThin: false };
  };
  const lines = [];
  const pending = [lineOf(root, null)];
  for (let line = pending.pop(); line; line = pending.pop()) {
    lines.push(line);
    if (!line.isOpen) continue;
    if (line.frame.thin.count > 0) {
      const id = idOf(`${line.id}~${line.frame.children.length}`);
      pending.push({
        ...line,
        id,
        parent: line,
        level: line.level + 1,
        isOpen: false,
        isThin: true,
      });
    }
    for (const child of [...line.frame.children].reverse()) pending.push(lineOf(child, line));
  }
  return lines;
}

/**
 * @param {Tree} tree
 * @param {Line} line
 */
function zoomTo(tree, line) {
  const below = [];
  for (let at = line; at.parent; at = at.parent) below.push(at.frame.func);
  return zoomOf(tree.path.concat(below.reverse()));
}

/** @param {Line} line */
const canUnfold = ({ frame, isThin }) => (isThin ? !state.isStandalone : hasChildren(frame));

/** @param {Line} line */
function toggle(line) {
  const { id, isOpen } = line;
  if (canUnfold(line)) setUnfolded(id, !isOpen);
}

/**
 * @param {Line} line
 * @param {Context} context
 * @param {Set<Frame['thin']>} thinMatches
 */
function renderLine(line, { summary, search }, thinMatches) {
  const { frame, level, isOpen, isThin } = line;
  const { func } = frame;
  const name = isThin
    ? [h('span', 'function muted', describeThin(frame))]
    : func
      ? nameParts(func, frame.isInlined && badge('inlined'))
      : [h('span', 'function', 'all')];
  return h(
    'div',
    {
      class: classes(
        'row',
        (isThin ? thinMatches.has(frame.thin) : search?.keys.has(func?.key ?? '')) && 'found',
      ),
      'aria-level': level + 1,
      'aria-expanded': canUnfold(line) && String(isOpen),
    },
    ...amountCells(isThin ? frame.thin : frame, summary),
    !isInverted() && (isThin ? cell('') : valueCell(frame.self.value, summary)),
    h('span', { class: 'name', role: 'gridcell', '--level': level }, h('span', 'twisty'), ...name),
  );
}

/** @param {boolean} isDiff */
function headings(isDiff) {
  const [measure, own] = isInverted() ? ['value', ''] : ['cum', isDiff ? 'flat change' : 'flat'];
  const labels = isDiff ? ['before', 'after', 'change'] : [measure];
  return h(
    'div',
    'row',
    ...labels.map((label, i) => h('span', classes('number', isDiff && i < 2 && 'one-side'), label)),
    h('span', 'number share', isDiff ? '% of total' : `${measure} %`),
    own && h('span', 'number', own),
    h('span', 'name', isInverted() ? 'function, then its callers' : 'function'),
  );
}

/**
 * @param {import('../data/types.js').Backend} backend
 * @returns {import('../data/types.js').View}
 */
export function createCallTreeView(backend) {
  /** @type {{tree: Tree, lines: Line[], q: string} | null} */
  let shown = null;
  /**
   * What was fetched in more detail, for one tree and one search.
   * @typedef {{root: Frame, q: string, refined: Map<string, Frame>, thinMatches: Set<Frame['thin']>}} Details
   * @type {Details | null}
   */
  let details = null;

  /** @param {Line | null} line @param {number} step */
  const selectNear = (line, step) => line && shown && list.select(shown.lines.indexOf(line) + step);
  /** @type {Rows<Line>} */
  const list = new Rows({
    label: 'Call tree',
    activate: toggle,
    openMenu(line, point) {
      if (!shown || line.isThin || !line.frame.func) return;
      const changes = { z: zoomTo(shown.tree, line) };
      openFunctionMenu(point, line.frame.func, [
        { label: 'Zoom', action: () => state.set(changes) },
      ]);
    },
    keys: (line) => ({
      ArrowRight: () => (line.isOpen ? selectNear(line, 1) : toggle(line)),
      ArrowLeft: () => (line.isOpen ? toggle(line) : selectNear(line.parent, 0)),
    }),
  });
  list.element.setAttribute('role', 'treegrid');
  const bar = h('div', 'bar');
  const footer = h(
    'div',
    'footer',
    'The thinnest frames are left out of this file; the table is exact',
  );

  /**
   * Fetches a frame in more detail, or for a line of thin frames the next page of them.
   * @param {Tree} tree
   * @param {Line} line
   * @param {Details} into
   */
  async function refine(tree, line, { q, refined, thinMatches }) {
    const owner = line.isThin && line.parent ? line.parent : line;
    const known = line.isThin ? line.frame.children : [];
    const request = {
      isInverted: isInverted(),
      zoom: zoomTo(tree, owner) + (line.isThin ? `~${known.length}` : ''),
      pageSize: Math.max(PAGE_FRAMES, known.length),
    };
    const { root } = await backend.tree(request);
    for (const thin of await backend.thinMatches(request, q)) thinMatches.add(thin);
    refined.set(owner.id, { ...root, children: [...known, ...root.children] });
    refined.set(line.id, refined.get(owner.id) ?? root);
  }

  /**
   * @param {Tree} tree
   * @param {Set<string>} revealing
   * @param {Details} into
   */
  async function unfold(tree, revealing, into) {
    const choices = foldingChoices();
    /** @param {Line} line */
    const isCoarse = ({ frame }) =>
      frame.width < tree.root.width * OPEN_SHARE && frame.thin.width > frame.width * MISSED_SHARE;
    for (;;) {
      const lines = listLines(tree, into.refined, revealing);
      const lacking = lines.filter(
        (line) =>
          choices.get(line.id) && !into.refined.has(line.id) && (line.isThin || isCoarse(line)),
      );
      if (lacking.length === 0) return lines;
      // A page continues what its frame has, so frames come first.
      const frames = lacking.filter(({ isThin }) => !isThin);
      await Promise.all((frames.length ? frames : lacking).map((line) => refine(tree, line, into)));
    }
  }

  async function load() {
    const request = { isInverted: isInverted(), zoom: state.get('z').split('~')[0] };
    const tree = await backend.tree(request);
    const q = await validSearch(backend);
    const keys = q ? (await backend.search(q)).keys : new Set();
    const thinMatches = await backend.thinMatches(request, q);
    if (details?.root !== tree.root || details.q !== q)
      details = { root: tree.root, q, refined: new Map(), thinMatches };
    const own = details;
    const lines = await unfold(tree, idsAboveMatches(tree, keys), own);
    return (/** @type {Context} */ context) => {
      const isOther = shown?.tree.root !== tree.root || shown.q !== q;
      shown = { tree, lines, q };
      fill(bar, directionSwitch(), breadcrumbs(tree.path, 'z'));
      footer.hidden = !state.isStandalone || isComplete(tree.root);
      list.show(
        lines,
        (line) => renderLine(line, context, own.thinMatches),
        headings(context.summary.isDiff),
      );
      if (isOther) list.select(lines.findIndex(({ frame }) => keys.has(frame.func?.key ?? '')));
    };
  }
  return { element: h('div', 'view call-tree', bar, list.element, footer), load };
}
