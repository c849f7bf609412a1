// The options of the command line, as the URL lays its parameters over them.

import * as state from './state.js';

/**
 * @typedef {object} Option
 * @property {string} name
 * @property {string} parameter
 * @property {string} help
 * @property {string} hint
 * @property {boolean} isFlag
 * @property {string} given Its value on the command line.
 * @property {string} usual Its value if nothing sets it.
 * @property {string[]} choices
 */

/** @type {{options: Option[], isStore?: boolean, now?: number}} */
export const setup = JSON.parse(document.getElementById('setup')?.textContent ?? '{"options": []}');

const unsetParameters = () => state.get('unset').split(',').filter(Boolean);

/** @param {string} name */
export function optionNamed(name) {
  return setup.options.find((option) => option.name === name);
}

/**
 * The value in force. In a one-file report every option is empty.
 * @param {string} name
 */
export function valueOf(name) {
  const option = optionNamed(name);
  if (!option) return '';
  const value = state.get(option.parameter);
  if (value) return option.isFlag ? String(state.isTrue(value)) : value;
  return unsetParameters().includes(option.parameter) ? option.usual : option.given;
}

/**
 * The changes to the URL that give options these values. An empty value means the usual one.
 * @param {Record<string, string>} values By name.
 */
export function changesFor(values) {
  const unset = new Set(unsetParameters());
  /** @type {state.Changes} */
  const changes = {};
  for (const option of setup.options.filter(({ name }) => name in values)) {
    const value = values[option.name] || option.usual;
    const differs = value !== option.given;
    changes[option.parameter] = differs ? value || (option.choices[0] ?? '') : '';
    if (differs && !changes[option.parameter]) unset.add(option.parameter);
    else unset.delete(option.parameter);
  }
  return { ...changes, unset: [...unset].join(',') };
}

/** @param {Record<string, string>} values By name. */
export function setOptions(values) {
  state.set(changesFor(values));
}
