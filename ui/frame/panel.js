// The side panel: a field for each option, and the labels.

import { h } from '../dom.js';
import { foldingChoices, setUnfolded } from '../folding.js';
import { idOf } from '../hash.js';
import { setOptions, setup, testsOf, toggledTest, valueOf } from '../options.js';
import * as state from '../state.js';
import { createLabels } from './labels.js';

/** @typedef {import('../options.js').Option} Option */

const ROOMY_PIXELS = 1200;

const MAIN_FIELDS = ['focus', 'ignore', 'hide', 'granularity'];
const TIME_FIELDS = ['time_range', 'base_time_range'];
const FOLDED_FIELDS = {
  'More filters': [
    'show',
    'show_from',
    'prune_from',
    'tagfocus',
    'tagignore',
    'tagshow',
    'taghide',
    'tagroot',
    'tagleaf',
  ],
  'Values and frames': [
    'unit',
    'divide_by',
    'relative_percentages',
    'mean',
    'drop_negative',
    'noinlines',
    'showcolumns',
    'intel_syntax',
  ],
  'Size of the graph': ['nodecount', 'nodefraction', 'edgefraction', 'trim', 'call_tree'],
};

/** @param {Option} option */
function createControl({ isFlag, choices, hint, usual }) {
  if (isFlag) return h('input', { type: 'checkbox' });
  if (choices.length)
    return h(
      'select',
      {},
      h('option', { value: '' }, 'automatic'),
      ...choices.map((choice) => h('option', {}, choice)),
    );
  const placeholder = usual === '-1' ? 'automatic' : usual || hint.toLowerCase();
  return h('input', { type: 'text', placeholder, spellcheck: 'false', autocomplete: 'off' });
}

/** @param {string} name */
const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, h('wbr')]);

/** @param {Option} option */
function createField(option) {
  const { name, help, isFlag, usual } = option;
  const control = createControl(option);
  const box = isFlag && control instanceof HTMLInputElement ? control : null;
  const problem = h('p', { class: 'field-error', id: `${name}-error`, role: 'alert' });
  control.name = name;
  control.setAttribute('aria-describedby', problem.id);
  control.addEventListener('change', () =>
    setOptions({ [name]: box ? String(box.checked) : control.value }),
  );
  const element = h(
    'div',
    {},
    h(
      'label',
      { class: isFlag ? 'flag' : 'field', title: help },
      h('span', {}, ...breakable(name)),
      control,
    ),
    problem,
  );
  /** @type {string | undefined} */
  let shown;

  /**
   * Returns whether the message is about this option.
   * @param {string} message
   */
  function show(message) {
    const value = valueOf(name);
    // What is being typed stays, unless the option itself has changed.
    if (box) box.checked = value === 'true';
    else if (value !== shown) control.value = value === usual ? '' : value;
    shown = value;
    const isMine = message.startsWith(`${name}: `);
    problem.textContent = isMine ? message.slice(name.length + 2) : '';
    control.setAttribute('aria-invalid', String(isMine));
    return isMine;
  }
  return { element, show };
}

/**
 * @param {string} title
 * @param {(HTMLElement | undefined)[]} fields
 */
function createFold(title, fields) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    event.preventDefault();
    setUnfolded(idOf(title), !element.open);
  };
  /** @type {HTMLDetailsElement} */
  const element = h('details', {}, h('summary', { onclick }, title), ...fields);
  const show = () => {
    const hasError = element.querySelector('[aria-invalid=true]') !== null;
    // It must not close on someone who has just mended a field.
    const isInUse = element.querySelector('input:focus') !== null;
    element.open = hasError || isInUse || (foldingChoices().get(idOf(title)) ?? false);
  };
  return { element, show };
}

function createIdleSwitch() {
  const test = 'idle=true';
  const onchange = () => state.set(toggledTest('tagignore', test));
  const box = h('input', { type: 'checkbox', name: 'hide-idle', onchange });
  const title = 'Leave out threads that wait for work';
  const element = h('label', { class: 'flag', title }, h('span', {}, 'Hide idle'), box);
  /** @param {import('../data/types.js').Summary | null} summary */
  const show = (summary) => {
    box.checked = testsOf('tagignore').includes(test);
    element.hidden = !box.checked && !summary?.labels.some(({ key }) => key === 'idle');
  };
  return { element, show };
}

export function createPanel() {
  const fields = new Map(setup.options.map((option) => [option.name, createField(option)]));
  /** @param {string[]} names */
  const fieldsNamed = (names) => names.map((name) => fields.get(name)?.element);
  const folds = Object.entries(FOLDED_FIELDS).map(([title, names]) =>
    createFold(title, fieldsNamed(names)),
  );
  const idle = createIdleSwitch();
  const labels = createLabels();
  const element = h(
    'aside',
    { class: 'panel', 'aria-label': 'Filters and labels' },
    !state.isStandalone &&
      h(
        'section',
        {},
        h('h2', {}, 'Filters'),
        ...fieldsNamed(MAIN_FIELDS),
        ...fieldsNamed(TIME_FIELDS),
        idle.element,
        ...fieldsNamed(['blame']),
        ...folds.map((fold) => fold.element),
      ),
    labels.element,
  );
  const toggle = () => state.set({ panel: element.hidden ? '1' : '0' }, { isMinor: true });
  const button = h(
    'button',
    { class: 'button', title: 'Show or hide the panel (f)', onclick: toggle },
    state.isStandalone ? 'Labels' : 'Filters',
  );

  /** @param {boolean} isOpen */
  function setOpen(isOpen) {
    element.hidden = !isOpen;
    button.setAttribute('aria-expanded', String(isOpen));
  }

  /**
   * @param {import('../data/types.js').Summary | null} summary
   * @param {string} message Of an error, or "".
   */
  function show(summary, message) {
    const hasError = [...fields.values()].filter((field) => field.show(message)).length > 0;
    fields.get('mean')?.element.toggleAttribute('hidden', Boolean(summary?.isDiff));
    const hasHolders = summary?.labels.some(({ key }) => key === 'holder');
    const canBlame = hasHolders || valueOf('blame') === 'true';
    fields.get('blame')?.element.toggleAttribute('hidden', !canBlame);
    for (const name of TIME_FIELDS)
      fields.get(name)?.element.toggleAttribute('hidden', !summary?.hasTimes && !valueOf(name));
    idle.show(summary);
    for (const fold of folds) fold.show();
    if (summary) labels.show(summary);
    labels.element.hidden = !summary;
    const isUseful = !state.isStandalone || Boolean(summary?.labels.length);
    const choice = state.get('panel');
    setOpen(
      (hasError && !state.isStandalone) ||
        (choice ? state.isTrue(choice) : isUseful && innerWidth >= ROOMY_PIXELS),
    );
  }
  setOpen(false);
  return { element, button, toggle, show };
}
