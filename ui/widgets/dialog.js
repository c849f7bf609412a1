// A box in front of the page.

import { h } from '../dom.js';

/**
 * @param {string} title
 * @param {import('../dom.js').Child[]} content
 */
export function openDialog(title, ...content) {
  const close = () => dialog.close();
  /** @type {HTMLDialogElement} */
  const dialog = h(
    'dialog',
    { class: 'dialog', 'aria-label': title, onclose: () => dialog.remove() },
    h(
      'div',
      'dialog-body',
      h('h2', {}, title),
      ...content,
      h('button', { class: 'remove', 'aria-label': 'Close', onclick: close }, '×'),
    ),
  );
  dialog.addEventListener('pointerdown', (event) => event.target === dialog && close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Whether the reader agrees.
 * @param {string} question
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function askToConfirm(question, verb) {
  const dialog = openDialog(
    question,
    h(
      'div',
      'choices',
      h('button', { class: 'button', onclick: () => dialog.close() }, 'Cancel'),
      h('button', { class: 'button primary', onclick: () => dialog.close(verb) }, verb),
    ),
  );
  return new Promise((resolve) =>
    dialog.addEventListener('close', () => resolve(dialog.returnValue === verb)),
  );
}
