// Every view there is. A name is also the view's path on the server.

import * as state from '../state.js';
import { subjectChanges } from '../widgets/function_menu.js';
import { createFlamegraphView } from './flamegraph.js';

/**
 * @typedef {object} ViewType
 * @property {string} name
 * @property {string} label
 * @property {() => Promise<(backend: import('../data/types.js').Backend) =>
 *   import('../data/types.js').View>} load Its code, which would else delay the first picture.
 * @property {boolean} [worksOffline]
 * @property {boolean} [hasSubject] It is about one function.
 * @property {boolean} [spansAllTime] It needs times, and shows what lies outside the range too.
 */

/** @type {ViewType[]} */
const ALL = [
  {
    name: 'flamegraph',
    label: 'Flame graph',
    load: async () => createFlamegraphView,
    worksOffline: true,
  },
  {
    name: 'top',
    label: 'Table',
    load: async () => (await import('./table.js')).createTableView,
    worksOffline: true,
  },
  {
    name: 'tree',
    label: 'Call tree',
    load: async () => (await import('./call_tree.js')).createCallTreeView,
    worksOffline: true,
  },
  { name: 'graph', label: 'Graph', load: async () => (await import('./graph.js')).createGraphView },
  {
    name: 'peek',
    label: 'Peek',
    load: async () => (await import('./peek.js')).createPeekView,
    hasSubject: true,
  },
  {
    name: 'source',
    label: 'Source',
    load: async () => (await import('./listing.js')).listingView('source'),
    hasSubject: true,
  },
  {
    name: 'disasm',
    label: 'Disassembly',
    load: async () => (await import('./listing.js')).listingView('disasm'),
    hasSubject: true,
  },
  {
    name: 'stacks',
    label: 'Stacks',
    load: async () => (await import('./stacks.js')).createStacksView,
  },
  {
    name: 'timeline',
    label: 'Timeline',
    load: async () => (await import('./timeline.js')).createTimelineView,
    worksOffline: true,
    spansAllTime: true,
  },
];

export const viewTypes = ALL.filter(({ worksOffline }) => worksOffline || !state.isStandalone);

export const currentViewType = () =>
  viewTypes.find(({ name }) => name === state.get('view')) ?? viewTypes[0];

/** @param {ViewType} type */
export const viewChanges = ({ name, hasSubject }) => ({
  view: name,
  ...(hasSubject ? {} : subjectChanges(null)),
});
