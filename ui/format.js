// Numbers as text.

/** @typedef {import('./data/types.js').Summary} Summary */
/** @typedef {import('./data/types.js').Amount} Amount */

/**
 * With commas between the thousands. Intl would do, but takes long to start.
 * @param {number} number
 * @param {number} decimals
 */
export function formatNumber(number, decimals = 0) {
  return number.toFixed(decimals).replace(/\B(?=(\d{3})+(\.|$))/g, ',');
}

/** @type {import('./data/types.js').Units} */
export const TIME_UNITS = [
  ['ns', 1],
  ['us', 1e3],
  ['ms', 1e6],
  ['s', 1e9],
  ['hrs', 3600e9],
];

/**
 * As the text reports give it, in the largest unit that leaves it at 1 or more.
 * @param {number} value
 * @param {{units: import('./data/types.js').Units}} scale
 */
export function formatValue(value, { units }) {
  const fitting = units.filter(([, size]) => Math.abs(value) >= size * (1 - 1e-12));
  const [unit, size] = fitting.at(-1) ?? units[0];
  const digits = formatNumber(Math.abs(value) / size, 2).replace(/\.00$/, '');
  return digits === '0' ? digits : `${value < 0 ? '−' : ''}${digits}${unit}`;
}

/**
 * With a sign if the profile is a diff.
 * @param {number} value
 * @param {Summary} summary
 */
export function formatChange(value, summary) {
  const text = formatValue(value, summary);
  return summary.isDiff && value > 0 && text !== '0' ? `+${text}` : text;
}

/**
 * @param {number} value
 * @param {number} total
 * @param {boolean} isSigned
 */
export function formatPercent(value, total, isSigned = false) {
  if (value === 0 || total === 0) return '0%';
  const percent = Math.abs(value / total) * 100;
  const sign = value / total < 0 ? '−' : isSigned ? '+' : '';
  const digits = percent < 0.01 ? percent.toPrecision(1) : formatNumber(percent, 2);
  return `${sign}${percent === 100 ? 100 : digits}%`;
}

/**
 * A share of the profile's total, which in a diff is that of the base.
 * @param {number} value
 * @param {Summary} summary
 */
export function formatShare(value, summary) {
  return formatPercent(value, summary.total, summary.isDiff);
}

/**
 * Such as "1.50s (12.50%)".
 * @param {number} value
 * @param {Summary} summary
 */
export function formatWithShare(value, summary) {
  return `${formatChange(value, summary)} (${formatShare(value, summary)})`;
}

/**
 * Such as "1s → 1.50s".
 * @param {Amount} amount
 * @param {Summary} summary
 */
export function formatSides({ value, base }, summary) {
  return `${formatValue(base, summary)} → ${formatValue(base + value, summary)}`;
}

/**
 * How one thing changed, measured by what it was: "+50.00%", "new" or "gone".
 * @param {Amount} amount
 */
export function formatGrowth({ value, base }) {
  if (value !== 0 && base === 0) return 'new';
  return value !== 0 && value === -base ? 'gone' : formatPercent(value, base, true);
}

/**
 * Such as "1,200 frames".
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Where numbers are in doubt, the same thin frame may have been counted in several places.
 * @param {import('./data/types.js').Frame} frame
 * @param {string} doubt
 */
export function describeThin({ thin }, doubt = '') {
  return doubt ? 'thin frames' : formatCount(thin.count, 'thin frame');
}

/**
 * The class that colours a change.
 * @param {number} value
 * @param {Summary} summary
 */
export function toneOf(value, summary) {
  return value < 0 ? 'shrank' : value > 0 && summary.isDiff ? 'grew' : '';
}
