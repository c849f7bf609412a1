// The call graph that Graphviz laid out, in the page's colours.

import { ask, routeLink } from '../data/server.js';
import { fill, h, handleKey, pointBelow } from '../dom.js';
import { showsChanges } from '../flame/colours.js';
import { idOf } from '../hash.js';
import * as state from '../state.js';
import { openFunctionMenu } from '../widgets/function_menu.js';
import { Viewport } from '../widgets/viewport.js';

/** @typedef {import('../data/types.js').Func} Func */

const XLINK = 'http://www.w3.org/1999/xlink';

/**
 * The graph's own colours run from green through grey to red.
 * @param {SVGElement} part
 */
function noteHeat(part) {
  const stroke = part.querySelector('polygon, path')?.getAttribute('stroke') ?? '';
  const [, red = '0', green = '0'] = /^#(..)(..)/.exec(stroke) ?? [];
  const [r, g] = [parseInt(red, 16), parseInt(green, 16)];
  part.style.setProperty('--heat', String(Math.abs(r - g) / Math.max(r, g, 1)));
  if (g > r) part.classList.add('shrank');
}

/** @param {string} text */
function readPicture(text) {
  const source = new DOMParser().parseFromString(text, 'image/svg+xml');
  const drawing = /** @type {SVGGElement} */ (source.querySelector('g.graph'));
  drawing.removeAttribute('transform');
  drawing.querySelector('polygon')?.remove(); // The white ground.
  for (const title of drawing.querySelectorAll('title')) title.remove();

  // It was laid out for Times, which is narrower than the page's font.
  for (const label of drawing.querySelectorAll('text')) {
    label.setAttribute('font-size', String(Number(label.getAttribute('font-size')) * 0.9));
  }

  // The legend is a box like the others, but without a number.
  const boxes = [...drawing.querySelectorAll('.node')];
  const legend = boxes.find((box) => box.textContent?.includes('Showing nodes accounting for'));
  const lines = [...(legend?.querySelectorAll('text') ?? [])].map((line) => line.textContent ?? '');
  legend?.remove();
  drawing.querySelector('.cluster')?.remove();

  for (const part of drawing.querySelectorAll('g'))
    if (part.matches('.node, .edge')) noteHeat(part);
  const notes = lines.filter((line) => /^(Showing|Dropped) /.test(line));
  return { drawing, notes, id: idOf(source.documentElement.getAttribute('viewBox') ?? '') };
}

/**
 * A box's tooltip is the function's name, and then a value in parentheses.
 * @param {Element} box
 */
function nameOf(box) {
  return (box.querySelector('a')?.getAttributeNS(XLINK, 'title') ?? '').replace(/ \([^(]*\)$/, '');
}

/**
 * That of the function with the most flat, among those that the search found if there are any.
 * @param {SVGGElement} drawing
 * @param {import('../data/types.js').Row[]} rows
 */
function heaviestBox(drawing, rows) {
  const flats = new Map(rows.map(({ func, flat }) => [func.name, Math.abs(flat.value)]));
  const boxes = [...drawing.querySelectorAll('g')].filter((part) => part.matches('.node'));
  const found = boxes.filter((box) => box.matches('.found'));
  /** @param {Element} box */
  const flatOf = (box) => flats.get(nameOf(box)) ?? 0;
  return (found.length ? found : boxes).sort((a, b) => flatOf(b) - flatOf(a))[0] ?? null;
}

/**
 * @param {import('../data/types.js').Backend} backend
 * @returns {import('../data/types.js').View}
 */
export function createGraphView(backend) {
  /** @type {Map<string, Func>} */
  let functions = new Map();
  /** @type {(target: Element, point: {x: number, y: number}) => void} */
  const openMenu = (target, point) => {
    const box = target.closest('.node');
    const func = box && functions.get(nameOf(box));
    if (func) openFunctionMenu(point, func);
  };
  const viewport = new Viewport('Call graph', 'at', openMenu);
  viewport.element.addEventListener('keydown', (event) => {
    const box = /** @type {Element} */ (event.target);
    const open = () => openMenu(box, pointBelow(box));
    if (box.matches('.node')) handleKey(event, { Enter: open, m: open });
  });
  const footer = h('div', 'footer');
  let searched = '';

  // A layout can take minutes. The server ends it once the request is dropped.
  let latest = { url: '', request: new AbortController() };
  state.onChange(() => {
    if (state.get('view') === 'graph' && routeLink('graph') === latest.url) return;
    latest.request.abort();
    latest = { url: '', request: new AbortController() };
  });

  async function load() {
    latest.url = routeLink('graph');
    const [{ drawing, notes, id }, { rows }] = await Promise.all([
      ask('graph', {}, readPicture, latest.request.signal),
      backend.table(),
    ]);
    return (/** @type {import('../data/types.js').Context} */ { summary, search }) => {
      functions = new Map(rows.map(({ func }) => [func.name, func]));
      drawing.classList.toggle('is-searched', search !== null);
      for (const box of drawing.querySelectorAll('.node')) {
        const func = functions.get(nameOf(box));
        box.classList.toggle('found', search?.keys.has(func?.key ?? '') ?? false);
        if (func) box.setAttribute('tabindex', '0');
      }
      const hasMatch = drawing.querySelector('.found') !== null;
      fill(
        footer,
        showsChanges(summary) && h('span', 'key', 'shrank', h('i', 'swatch changes'), 'grew'),
        Boolean(search?.keys.size) &&
          !hasMatch &&
          h('b', {}, 'The matches are too light for a box: focus on them'),
        ...notes.map((note) => h('span', {}, note)),
      );
      const heaviest = heaviestBox(drawing, rows);
      const isKnown = viewport.show(drawing, id, heaviest);
      if (isKnown && hasMatch && searched !== state.get('q')) viewport.reveal(heaviest);
      searched = state.get('q');
    };
  }
  return { element: h('div', 'view graph-view', viewport.element, footer), load };
}
