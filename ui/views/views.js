// Every view there is. A name is also the view's path on the server.

import * as state from '../state.js';
import { subjectChanges } from '../widgets/function_menu.js';
import { createCallTreeView } from './call_tree.js';
import { createFlamegraphView } from './flamegraph.js';
import { createGraphView } from './graph.js';
import { listingView } from './listing.js';
import { createPeekView } from './peek.js';
import { createStacksView } from './stacks.js';
import { createTableView } from './table.js';
import { createTimelineView } from './timeline.js';

/**
 * @typedef {object} ViewType
 * @property {string} name
 * @property {string} label
 * @property {(backend: import('../data/types.js').Backend) => import('../data/types.js').View} create
 * @property {boolean} [worksOffline]
 * @property {boolean} [hasSubject] It is about one function.
 * @property {boolean} [spansAllTime] It needs times, and shows what lies outside the range too.
 */

/** @type {ViewType[]} */
const ALL = [
  { name: 'flamegraph', label: 'Flame graph', create: createFlamegraphView, worksOffline: true },
  { name: 'top', label: 'Table', create: createTableView, worksOffline: true },
  { name: 'tree', label: 'Call tree', create: createCallTreeView, worksOffline: true },
  { name: 'graph', label: 'Graph', create: createGraphView },
  { name: 'peek', label: 'Peek', create: createPeekView, hasSubject: true },
  { name: 'source', label: 'Source', create: listingView('source'), hasSubject: true },
  { name: 'disasm', label: 'Disassembly', create: listingView('disasm'), hasSubject: true },
  { name: 'stacks', label: 'Stacks', create: createStacksView },
  {
    name: 'timeline',
    label: 'Timeline',
    create: createTimelineView,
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
