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

/** @type {Option} The only one that a one-file report has. */
const TIME_RANGE = {
  name: 'time_range',
  parameter: 'tr',
  help: '',
  hint: '',
  isFlag: false,
  given: '',
  usual: '',
  choices: [],
};

/** @type {{options: Option[], isStore?: boolean, hasOverview?: boolean, now?: number}} */
export const setup = JSON.parse(document.getElementById('setup')?.textContent ?? 'null') ?? {
  options: [TIME_RANGE],
};

const unsetParameters = () => state.get('unset').split(',').filter(Boolean);

/** @param {string} name */
export function optionNamed(name) {
  return setup.options.find((option) => option.name === name);
}

/**
 * The value in force. An option that the page lacks is empty.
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

/** @type {Record<string, string | undefined>} */
const JOINTS = { tagfocus: ' && ', tagignore: ' || ' };

/**
 * The tests that a label filter is made of. Any other option is one test.
 * @param {string} name
 */
export function testsOf(name) {
  const joint = JOINTS[name];
  return (joint ? valueOf(name).split(joint) : [valueOf(name)]).filter(Boolean);
}

/**
 * The changes that add a test to a filter, or take it out if it is there.
 * @param {string} name
 * @param {string} test
 */
export function toggledTest(name, test) {
  const tests = testsOf(name);
  const next = tests.includes(test) ? tests.filter((other) => other !== test) : [...tests, test];
  return changesFor({ [name]: next.join(JOINTS[name]) });
}
