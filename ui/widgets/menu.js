// A menu that pops up, for the mouse and for the keyboard.

import { h, handleKey, placeNear, pointBelow } from '../dom.js';

/**
 * @typedef {object} Item
 * @property {string} label
 * @property {string} [detail]
 * @property {() => unknown} [action]
 * @property {string} [link] A URL to copy; a click runs the action.
 * @property {() => unknown} [remove] Gives the item a button that deletes it.
 * @typedef {Item | string} Entry A text is a heading, and an empty one a line.
 */

/**
 * @param {Entry} entry
 * @param {() => void} close
 */
function render(entry, close) {
  if (typeof entry === 'string') return entry ? h('div', 'menu-heading', entry) : h('hr');
  const { label, detail, action, link, remove } = entry;
  /** @param {(() => unknown) | undefined} act */
  const closingFirst = (act) => (/** @type {Event} */ event) => {
    event.preventDefault();
    close();
    act?.();
  };
  const attributes = { role: 'menuitem', onclick: closingFirst(action) };
  const content = [h('span', {}, label), detail && h('span', 'muted', detail)];
  return h(
    'div',
    'menu-row',
    link ? h('a', { ...attributes, href: link }, ...content) : h('button', attributes, ...content),
    remove &&
      h(
        'button',
        {
          role: 'menuitem',
          class: 'remove',
          'aria-label': `Delete ${label}`,
          onclick: closingFirst(remove),
        },
        '×',
      ),
  );
}

/**
 * @param {{x: number, y: number}} point
 * @param {Entry[]} entries
 */
export function openMenu(point, entries) {
  // As a modal dialog it closes on Escape, and then gives the focus back.
  const menu = h('dialog', { class: 'menu', role: 'menu', onclose: () => menu.remove() });
  menu.append(...entries.map((entry) => render(entry, () => menu.close())));
  const items = [...menu.querySelectorAll('button, a')].filter(
    (item) => item instanceof HTMLElement,
  );
  /** @param {number} step */
  const move = (step) => {
    const now = items.findIndex((item) => item === document.activeElement);
    items.at((now + step) % items.length)?.focus();
  };
  menu.addEventListener('keydown', (event) =>
    handleKey(event, { ArrowDown: () => move(1), ArrowUp: () => move(-1) }),
  );
  menu.addEventListener('pointerdown', (event) => event.target === menu && menu.close());
  menu.addEventListener('contextmenu', (event) => event.preventDefault());
  document.body.append(menu);
  menu.showModal();
  placeNear(menu, point, 2);
}

/**
 * @param {string} label
 * @param {() => Entry[] | Promise<Entry[]>} listEntries
 */
export function menuButton(label, listEntries) {
  const button = h('button', { class: 'button has-menu', 'aria-haspopup': 'menu' }, label);
  button.addEventListener('click', async () => openMenu(pointBelow(button), await listEntries()));
  return button;
}
