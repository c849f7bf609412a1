// Reads the compact JSON that src/report/page/ writes.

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
  return functions.map(([key, name, file, line, binary, origin, symbol = name]) => ({
    key,
    name,
    symbol,
    file: places[file],
    line,
    binary: places[binary],
    isOwn: origin === ORIGIN_PROGRAM,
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
 * @param {number[]} numbers
 * @param {Func[]} functions
 * @returns {Frame}
 */
function readFrame(numbers, functions) {
  const [
    func,
    level = 0,
    value = 0,
    self = 0,
    thinCount = 0,
    thin = 0,
    excess = 0,
    thinExcess = 0,
    base = 0,
    selfBase = 0,
    thinBase = 0,
  ] = numbers;
  return {
    func: functions[func] ?? null,
    parent: null,
    children: [],
    depth: level >> 1,
    isInlined: level % 2 === 1,
    start: 0,
    width: value + excess,
    value,
    base,
    self: { value: self, base: selfBase },
    thin: { count: thinCount, value: thin, base: thinBase, width: thin + thinExcess },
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
  const all = frames.map((numbers) => readFrame(numbers, functions));
  for (const frame of all) {
    latestAtDepth[frame.depth] = frame;
    if (frame.depth === 0) continue;
    frame.parent = latestAtDepth[frame.depth - 1];
    const sibling = frame.parent.children.at(-1);
    frame.start = sibling ? sibling.start + sibling.width : frame.parent.start;
    frame.parent.children.push(frame);
  }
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
