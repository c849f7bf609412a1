// Reads the compact JSON that src/report/page/ writes.
//
// Rows are read by index: this code runs before it is compiled, when destructuring is slow.

/** @typedef {import('./types.js').Func} Func */
/** @typedef {import('./types.js').Frame} Frame */

/**
 * @typedef {[key: string, name: string, file: number, line: number, binary: number,
 *   origin: number, symbol?: string]} WireFunction
 * @typedef {{functions: WireFunction[], places: string[]}} WireFunctions
 * @typedef {{path: number[], frames: number[][], candidates: number}} WireTree
 * @typedef {{rows: number[][], count: number, judgesNoise: boolean}} WireTable
 * @typedef {Omit<import('./types.js').Summary, 'warnings'> & {warnings: string}} WireSummary
 */

const ORIGIN_PROGRAM = 2;
const MARKS = { flatExceedsNoise: 1, cumExceedsNoise: 2, isNew: 4, isGone: 8 };

/**
 * @param {WireFunctions} wire
 * @returns {Func[]}
 */
export function readFunctions({ functions, places }) {
  return functions.map((row) => ({
    key: row[0],
    name: row[1],
    file: places[row[2]],
    line: row[3],
    binary: places[row[4]],
    isOwn: row[5] === ORIGIN_PROGRAM,
    symbol: row[6] ?? row[1],
  }));
}

/**
 * @param {WireSummary} wire
 * @returns {import('./types.js').Summary}
 */
export function readSummary(wire) {
  return { ...wire, warnings: [...new Set(wire.warnings.split('\n'))].filter(Boolean) };
}

/**
 * Closing zeros are left out, and a width is given as its excess over the value.
 * @param {number[]} row
 * @param {Func[]} functions
 * @param {Frame[]} latestAtDepth
 * @returns {Frame}
 */
function readFrame(row, functions, latestAtDepth) {
  const level = row[1] ?? 0;
  const value = row[2] ?? 0;
  const thin = row[5] ?? 0;
  const parent = level > 1 ? latestAtDepth[(level >> 1) - 1] : null;
  const sibling = parent?.children.at(-1);
  return {
    func: functions[row[0]] ?? null,
    parent,
    children: [],
    depth: level >> 1,
    isInlined: level % 2 === 1,
    start: sibling ? sibling.start + sibling.width : (parent?.start ?? 0),
    width: value + (row[6] ?? 0),
    value,
    base: row[8] ?? 0,
    self: { value: row[3] ?? 0, base: row[9] ?? 0 },
    thin: { count: row[4] ?? 0, value: thin, base: row[10] ?? 0, width: thin + (row[7] ?? 0) },
  };
}

/**
 * Each frame is followed by its children.
 * @param {WireTree} wire
 * @param {Func[]} functions
 * @returns {import('./types.js').Tree}
 */
export function readTree({ path, frames, candidates }, functions) {
  /** @type {Frame[]} */
  const latestAtDepth = [];
  const all = frames.map((row) => {
    const frame = readFrame(row, functions, latestAtDepth);
    frame.parent?.children.push(frame);
    return (latestAtDepth[frame.depth] = frame);
  });
  const funcs = path.map((func) => functions[func] ?? null);
  return { root: latestAtDepth[0], path: funcs, candidates, doubt: '', frames: all };
}

/**
 * @param {WireTable} wire
 * @param {Func[]} functions
 * @returns {import('./types.js').Table}
 */
export function readTable(wire, functions) {
  const rows = wire.rows.map(([func, flat, cum, flatBase = 0, cumBase = 0, marks = 0]) => ({
    func: functions[func],
    flat: { value: flat, base: flatBase, exceedsNoise: (marks & MARKS.flatExceedsNoise) !== 0 },
    cum: { value: cum, base: cumBase, exceedsNoise: (marks & MARKS.cumExceedsNoise) !== 0 },
    isNew: (marks & MARKS.isNew) !== 0,
    isGone: (marks & MARKS.isGone) !== 0,
  }));
  return { ...wire, rows };
}
