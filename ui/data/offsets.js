// Stretches of a profile's time, as -time_range spells them.

/** @typedef {{from: number, until: number}} Range In nanoseconds from the profile's start. */

/** @type {Range} */
export const ALL_TIME = { from: -Infinity, until: Infinity };

/** @type {Record<string, number>} */
const MILLISECONDS = { ms: 1, s: 1e3, m: 60e3, h: 3600e3, d: 86400e3, w: 604800e3 };
const PART = /(\d+)(?:\.(\d+))?(ms|[smhdw])/g;

/**
 * NaN unless it is a duration such as 1m30s.
 * @param {string} text
 */
function parseOffset(text) {
  if (text === '0') return 0;
  if (text.replace(PART, '')) return NaN;
  let nanos = 0;
  for (const [, whole, fraction = '', unit] of text.matchAll(PART)) {
    const billionths = BigInt(whole + fraction.padEnd(9, '0').slice(0, 9));
    nanos += Number((billionths * BigInt(MILLISECONDS[unit])) / 1000n);
  }
  return nanos;
}

/**
 * Null unless it is two offsets in order, either of which may be left out.
 * @param {string} text
 * @returns {Range | null}
 */
export function parseRange(text) {
  const ends = text.split('..').map((end) => end.trim());
  const from = ends[0] ? parseOffset(ends[0]) : -Infinity;
  const until = ends[1] ? parseOffset(ends[1]) : Infinity;
  return ends.length === 2 && from < until ? { from, until } : null;
}

/**
 * Such as "1.5s".
 * @param {number} nanos
 * @param {number} precision The digits that stand for less are left out.
 */
export function formatOffset(nanos, precision = 1) {
  const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(precision)), 0), 9);
  return `${(nanos / 1e9).toFixed(decimals).replace(/\.0*$|(\.\d*?)0+$/, '$1')}s`;
}

/**
 * An end that cuts nothing off the extent is left out.
 * @param {Range} range
 * @param {Range} extent
 * @param {number} precision
 */
export function formatRange({ from, until }, extent, precision = 1) {
  const start = from > extent.from ? formatOffset(from, precision) : '';
  return `${start}..${until < extent.until ? formatOffset(until, precision) : ''}`;
}

/** @param {Range} range */
export const lengthOf = ({ from, until }) => until - from;

/**
 * The part of a range that lies in another, which may be empty.
 * @param {Range} range
 * @param {Range} extent
 * @returns {Range}
 */
export function within(range, extent) {
  const from = Math.min(Math.max(range.from, extent.from), extent.until);
  return { from, until: Math.max(Math.min(range.until, extent.until), from) };
}
