// Saved configurations: named sets of options, which pprof shares.

import { fetchAnswer, routeLink, send } from '../data/server.js';
import { h } from '../dom.js';
import { setOptions, setup } from '../options.js';
import { askToConfirm, openDialog } from '../widgets/dialog.js';

/** @typedef {{name: string, parameters: Record<string, string>}} Config */

/** @returns {Promise<Config[]>} */
const listConfigs = async () => (await fetchAnswer(routeLink('api/configs'))).result;

/**
 * Returns whether it was saved.
 * @param {string} name
 */
async function save(name) {
  const exists = (await listConfigs()).some((config) => config.name === name);
  if (exists && !(await askToConfirm(`Replace “${name}”?`, 'Replace'))) return false;
  await send(routeLink('saveconfig', { config: name }), 'POST');
  return true;
}

function askForName() {
  const name = h('input', {
    type: 'text',
    required: true,
    'aria-label': 'Name',
    placeholder: 'Name',
  });
  const problem = h('p', { class: 'field-error', role: 'alert' });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    save(name.value.trim()).then(
      (isSaved) => isSaved && dialog.close(),
      (error) => (problem.textContent = error.message),
    );
  };
  const dialog = openDialog(
    'Save the filters and options',
    h('form', { class: 'save', onsubmit }, name, h('button', 'button primary', 'Save')),
    problem,
  );
}

/**
 * @param {Config} config
 * @returns {import('../widgets/menu.js').Item}
 */
function entryFor({ name, parameters }) {
  const saved = setup.options.filter(({ parameter }) => parameter in parameters);
  return {
    label: name,
    action: () =>
      setOptions(
        Object.fromEntries(saved.map((option) => [option.name, parameters[option.parameter]])),
      ),
    remove: async () =>
      (await askToConfirm(`Delete “${name}”?`, 'Delete')) &&
      send(routeLink('deleteconfig', { config: name }), 'DELETE').catch((error) =>
        openDialog('It was not deleted', h('p', {}, error.message)),
      ),
  };
}

/** @returns {Promise<import('../widgets/menu.js').Entry[]>} */
export async function configEntries() {
  const saved = await listConfigs().then(
    (configs) => configs.map(entryFor),
    (/** @type {Error} */ error) => [error.message],
  );
  return [
    ...saved,
    ...(saved.length ? [''] : []),
    { label: 'Save the filters and options…', action: askForName },
  ];
}
