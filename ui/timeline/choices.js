// Which lanes are shown and in what order, whose calls are charted, and the controls for that.

import { lengthOf, within } from '../data/offsets.js';
import { h, handleKey } from '../dom.js';
import { idOf } from '../hash.js';
import { escapePattern, shortCommand } from '../names.js';
import { testsOf, toggledTest } from '../options.js';
import * as state from '../state.js';
import { stateLink } from '../widgets/link.js';
import { listedTime, totalsOf } from './activity.js';
import { totalsTable } from './details.js';

/** @typedef {import('../data/times.js').Timeline} Timeline */
/** @typedef {import('../views/timeline.js').Scene} Scene */

const MANY_THREADS = 60;
const GROUPINGS = { threads: 'Threads', pools: 'Pools', processes: 'Processes' };

/** @param {Timeline} timeline */
function groupingOf({ tracks }) {
  const wanted = state.get('lanes');
  if (Object.hasOwn(GROUPINGS, wanted)) return wanted;
  return tracks.length > MANY_THREADS ? 'pools' : 'threads';
}

/**
 * A filter can change a thread's place in the list, but not its name.
 * @param {Timeline} timeline
 * @param {number} track
 */
export function chooseTrack({ tracks }, track) {
  state.set({ thread: idOf(tracks[track].name) }, { isMinor: true });
}

/**
 * The lanes that have time in the window. Unless the URL names one of their threads, the chosen one
 * is that which ran most.
 * @param {Scene['recording']} recording
 * @param {Scene['counted']} window
 * @param {Scene['counted']} counted
 */
export function chosenLanes(recording, window, counted) {
  const { timeline } = recording;
  const text = state.get('named').trim().toLowerCase();
  /** @param {{name: string}} named */
  const matches = ({ name }) => name.toLowerCase().includes(text);
  const lanes = timeline.lanes[groupingOf(timeline)].filter(
    (lane) =>
      lengthOf(within(lane, window)) > 0 &&
      (matches(lane) || lane.tracks.some((track) => matches(timeline.tracks[track]))),
  );
  if (state.get('order') === 'running') {
    const times = new Map(lanes.map((lane) => [lane, listedTime(recording, lane, counted)]));
    lanes.sort((a, b) => Number(times.get(b)) - Number(times.get(a)));
  }
  const wanted = state.get('thread');
  const track = timeline.tracks.findIndex(({ name }) => idOf(name) === wanted);
  const lane = lanes.find(({ tracks }) => tracks.includes(track));
  if (lane) return { lanes, lane, track };
  const busiest = [...lanes].sort((a, b) => b.running - a.running).at(0);
  return { lanes, lane: busiest, track: busiest?.busiest ?? -1 };
}

/**
 * @param {string} parameter
 * @param {string} current
 * @param {Record<string, string>} labels By value.
 */
function segments(parameter, current, labels) {
  return h(
    'div',
    'segments',
    ...Object.entries(labels).map(([value, label]) =>
      stateLink(
        () => ({ [parameter]: value }),
        { name: label, 'aria-current': String(value === current) },
        label,
      ),
    ),
  );
}

/** @param {Timeline} timeline */
export const laneSwitches = (timeline) => [
  segments('lanes', groupingOf(timeline), GROUPINGS),
  segments('order', state.get('order') === 'running' ? 'running' : '', {
    '': 'By start',
    running: 'Busiest',
  }),
];

/** @param {() => void} leave */
export function createLaneFilter(leave) {
  const label = 'Filter lanes';
  const commit = () => state.set({ named: input.value }, { isMinor: true });
  /** @type {HTMLInputElement} */
  const input = h('input', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    spellcheck: 'false',
    oninput: commit,
    onkeydown: (event) => handleKey(event, { Enter: leave }),
  });
  return input;
}

/**
 * The link that keeps only a thread's samples in every view.
 * @param {Scene} scene
 */
function threadFilter({ recording: { timeline }, track, summary }) {
  const { labelSets, labelSetOf } = timeline.samples;
  const labels = labelSets[labelSetOf[timeline.intervals.samples[timeline.tracks[track].first]]];
  const [key, value] =
    ['tid', 'goroutine', 'thread'].flatMap((id) => labels.filter(([name]) => name === id))[0] ?? [];
  const values = summary.labels.find((label) => label.key === key)?.values;
  if (state.isStandalone || !values) return null;
  const test = values[0].range ? `${key}=${value}` : `^${escapePattern(`${key}:${value}`)}$`;
  const text = testsOf('tagfocus').includes(test) ? 'All threads' : 'Only this thread';
  return stateLink(() => toggledTest('tagfocus', test), { name: 'only' }, text);
}

/**
 * What stands beside the flame chart.
 * @param {Scene} scene
 */
export function describeTrack(scene) {
  const { recording, lane, track, counted } = scene;
  const { timeline } = recording;
  if (!lane) return [h('p', 'muted', 'No lane is in sight.')];
  /** @param {Event & {target: HTMLSelectElement}} event */
  const onchange = ({ target }) => chooseTrack(timeline, Number(target.value));
  const options = lane.tracks.map((other) =>
    h('option', { value: other, selected: other === track }, timeline.tracks[other].name),
  );
  return [
    options.length > 1
      ? h('select', { name: 'thread', 'aria-label': 'Thread', onchange }, ...options)
      : h('h2', {}, shortCommand(lane.name)),
    totalsTable(totalsOf(recording, [track], counted)),
    timeline.tracks[track].isCrowd &&
      h('p', 'muted', 'These threads have no ids, so their calls cannot be told apart.'),
    threadFilter(scene),
  ];
}
