// Asks the server, and remembers the latest answers.

import { setup } from '../options.js';
import * as state from '../state.js';
import { readSamples, readTimeline } from './times.js';
import { isComplete, PAGE_FRAMES } from './tree.js';
import { readFunctions, readSummary, readTable, readTree } from './wire.js';

/** @typedef {import('./types.js').Func} Func */

const REMEMBERED_ANSWERS = 12;

// With the options, these decide what the profile is. The rest of the URL is the page's own.
const OTHER_PARAMETERS = ['unset', 'token', 'store', 'range', 'baserange', 'now'];
const NO_RANGES = { tr: '', btr: '' };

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
 * @param {AbortSignal} [signal]
 */
export async function send(url, method = 'GET', signal) {
  const response = await fetch(url, { method, signal }).catch(() => {
    throw new Error('The server does not answer. Is stacktop still running?');
  });
  if (!response.ok) throw new Error((await response.text()).trim() || response.statusText);
  return response;
}

/**
 * @param {string} url
 * @param {AbortSignal} [signal]
 */
export async function fetchAnswer(url, signal) {
  const answer = await (await send(url, 'GET', signal)).json();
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
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export function ask(name, parameters, read, signal) {
  const url = routeLink(`api/${name}`, parameters);
  const answer =
    answers.get(url) ??
    fetchAnswer(url, signal).then((wire) =>
      read(wire.result, wire.functions ? readFunctions(wire) : [], readWarnings(wire.warnings)),
    );
  answers.delete(url);
  answers.set(url, answer);
  answer.catch(() => answers.get(url) === answer && answers.delete(url));
  if (answers.size > REMEMBERED_ANSWERS) answers.delete([...answers.keys()][0]);
  return answer;
}

/** @param {import('./types.js').TreeRequest} request */
function treeParameters({ isInverted, zoom, pivot, pageSize = PAGE_FRAMES }) {
  const [z, first = ''] = zoom.split('~');
  const [p, node] = [pivot?.pattern ?? '', pivot?.key ?? ''];
  return { invert: isInverted ? '1' : '', z, p, node, first, count: first && String(pageSize) };
}

/** @param {import('./types.js').TreeRequest} request */
function askForTree(request) {
  const parameters = treeParameters(request);
  return ask('tree', parameters, (wire, functions) => {
    const tree = readTree(wire, functions);
    const { children, thin } = tree.root;
    const first = Number(parameters.first) || 0;
    if (parameters.first) tree.page = { first, total: first + children.length + thin.count };
    return tree;
  });
}

/**
 * @param {{keys: string[], total: import('./types.js').Amount}} wire
 * @returns {import('./types.js').Search}
 */
const readSearch = ({ keys, total }) => ({ keys: new Set(keys), total, bound: '' });

/** @type {{url: string, answer: Promise<import('./times.js').Timeline>} | null} */
let latestTimeline = null;

// It is large, so only one is remembered, and that however many other answers come after it.
function askForTimeline() {
  const url = routeLink('api/timeline', NO_RANGES);
  if (latestTimeline?.url !== url) {
    const answer = fetchAnswer(url).then((wire) =>
      readTimeline(wire.result.times, readSamples(wire.result.samples, readFunctions(wire))),
    );
    answer.catch(() => latestTimeline?.answer === answer && (latestTimeline = null));
    latestTimeline = { url, answer };
  }
  return latestTimeline.answer;
}

/** @type {import('./types.js').Backend} */
export const serverBackend = {
  summary: () => ask('summary', {}, readSummary),
  table: () => ask('table', {}, readTable),
  tree: askForTree,
  async thinMatches(request, text) {
    const { root, frames = [] } = await askForTree(request);
    if (!text || isComplete(root)) return new Set();
    /** @type {number[]} */
    const places = await ask('thin', { ...treeParameters(request), q: text }, (found) => found);
    return new Set(places.map((place) => frames[place].thin));
  },
  search: (text) => ask('search', { q: text }, readSearch),
  timeline: askForTimeline,
  searchAllTime: (text) => ask('timeline_search', { ...NO_RANGES, q: text }, readSearch),
  canCut: () => true,
  fixedFilters: {},
};
