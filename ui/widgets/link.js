// Links within the page.

import { h } from '../dom.js';
import * as state from '../state.js';

/**
 * A real link, which can be opened in a new tab, and which a plain click follows without a reload.
 * Changes that build on the state are a function, since a field can change it as the click begins.
 * @param {state.Changes | (() => state.Changes)} changes
 * @param {Record<string, import('../dom.js').Attribute>} attributes
 * @param {import('../dom.js').Child[]} children
 */
export function stateLink(changes, attributes, ...children) {
  const now = () => (typeof changes === 'function' ? changes() : changes);
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    state.set(now());
  };
  return h('a', { href: state.link(now()), onclick, ...attributes }, ...children);
}
