// Asks the server, and remembers the latest answers.

import { setup } from '../options.js';
import * as state from '../state.js';
import { readFunctions, readSummary, readTable, readTree } from './wire.js';

/** @typedef {import('./types.js').Func} Func */

const REMEMBERED_ANSWERS = 12;

// With the options, these decide what the profile is. The rest of the URL is the page's own.
const OTHER_PARAMETERS = ['unset', 'token', 'store', 'range', 'baserange', 'now'];

/** @type {Map<string, Promise<any>>} The least recently used comes first. */
const answers = new Map();

/**
 * A link to one of the server's routes, for the profile as the page shows it.
 * @param {string} route
 * @param {Record<string, string>} extra
 */
export function routeLink(route, extra = {}) {
  const names = [...setup.options.map(({ parameter }) => parameter), ...OTHER_PARAMETERS];
  const all = {
    ...Object.fromEntries(names.map((name) => [name, state.get(name)])),
    ...extra,
  };
  return `${route}?${new URLSearchParams(Object.entries(all).filter(([, value]) => value))}`;
}

/**
 * @param {string} url
 * @param {string} method
 */
export async function send(url, method = 'GET') {
  const response = await fetch(url, { method }).catch(() => {
    throw new Error('The server does not answer. Is stacktop still running?');
  });
  if (!response.ok) throw new Error((await response.text()).trim() || response.statusText);
  return response;
}

/** @param {string} url */
export async function fetchAnswer(url) {
  const answer = await (await send(url)).json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** @param {string} messages A line each. Those that are no warnings are of no use here. */
function readWarnings(messages = '') {
  return [...new Set(messages.split('\n'))].flatMap(
    (line) => /^warning: (.*)/.exec(line)?.[1] ?? [],
  );
}

/**
 * The same question gets the same object back, so a view can tell that nothing has changed.
 * @template T
 * @param {string} name
 * @param {Record<string, string>} parameters
 * @param {(result: any, functions: Func[], warnings: string[]) => T} read
 * @returns {Promise<T>}
 */
export function ask(name, parameters, read) {
  const url = routeLink(`api/${name}`, parameters);
  const answer =
    answers.get(url) ??
    fetchAnswer(url).then((wire) =>
      read(wire.result, wire.functions ? readFunctions(wire) : [], readWarnings(wire.warnings)),
    );
  answers.delete(url);
  answers.set(url, answer);
  answer.catch(() => answers.delete(url));
  if (answers.size > REMEMBERED_ANSWERS) answers.delete([...answers.keys()][0]);
  return answer;
}

/** @type {import('./types.js').Backend} */
export const serverBackend = {
  summary: () => ask('summary', {}, readSummary),
  table: () => ask('table', {}, readTable),
  tree: ({ isInverted, zoom, pivot = '' }) =>
    ask('tree', { invert: isInverted ? '1' : '', z: zoom, p: pivot }, readTree),
  search: (text) =>
    ask('search', { q: text }, ({ keys, total }) => ({
      keys: new Set(keys),
      total,
      isExact: true,
    })),
  fixedFilters: {},
};
