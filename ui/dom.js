// Makes elements. A string always becomes text, so nothing from a profile can turn into markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | undefined | ((event: any) => void)} Attribute */

/**
 * An attribute that is a function is a listener, as in `onclick`. One that starts with `--` is a
 * CSS variable.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, Attribute>} attributes A string is the class.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const named = typeof attributes === 'string' ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (name.startsWith('--')) element.style.setProperty(name, String(value));
    else if (value === true) element.setAttribute(name, '');
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces the children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === 'string' || !!child));
}

/**
 * As fill(), but the keyboard stays on the control that has the same `name`.
 * @param {Element} element
 * @param {Child[]} children
 */
export function refill(element, ...children) {
  const name = element.querySelector(':focus-visible')?.getAttribute('name');
  fill(element, ...children);
  const again = name && element.querySelector(`[name="${CSS.escape(name)}"]`);
  if (again instanceof HTMLElement) again.focus();
}

/**
 * Joins those class names that are there.
 * @param {(string | false | null | undefined)[]} names
 */
export function classes(...names) {
  return names.filter(Boolean).join(' ');
}

/**
 * Runs the action for the key that was pressed, if there is one, in place of any other.
 * @param {KeyboardEvent} event
 * @param {Record<string, (() => unknown) | undefined>} actions
 */
export function handleKey(event, actions) {
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

/**
 * Puts a fixed element beside a point, on the side where it fits in the window.
 * @param {HTMLElement} element
 * @param {{x: number, y: number}} point
 * @param {number} gap
 */
export function placeNear(element, { x, y }, gap) {
  const { offsetWidth: width, offsetHeight: height } = element;
  const top = y + gap + height < innerHeight ? y + gap : y - gap - height;
  element.style.left = `${Math.max(4, Math.min(x + gap, innerWidth - width - 8))}px`;
  element.style.top = `${Math.max(4, top)}px`;
}

/**
 * The lower left corner of an element.
 * @param {Element} element
 */
export function pointBelow(element) {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left, y: bottom };
}

/**
 * Returns a function that waits until no click is under way. A click is lost if what was pressed is
 * replaced before the button comes up, and leaving a field makes the page draw itself just then.
 */
export function watchClicks() {
  let click = Promise.resolve();
  let end = () => {};
  /** @param {MouseEvent} event */
  const begin = ({ button, target }) => {
    end();
    // The list of a select takes the rest of its click.
    if (button === 0 && !(target instanceof HTMLSelectElement))
      click = new Promise((resolve) => (end = () => void setTimeout(resolve)));
  };
  addEventListener('mousedown', begin, true);
  for (const type of ['mouseup', 'dragend', 'contextmenu', 'keydown'])
    addEventListener(type, () => end(), true);
  addEventListener('mousemove', ({ buttons }) => buttons || end(), true);
  return () => click;
}
