// The colours of frames. Changes run from blue to orange, which every kind of colour vision tells
// apart.

import { hashOf } from '../hash.js';
import { packageOf } from '../names.js';

/** @typedef {import('../data/types.js').Frame} Frame */
/** @typedef {import('../data/types.js').Func} Func */

const GREW_HUE = 52;
const SHRANK_HUE = 250;
const FULL_CHANGE = 0.5; // Of before plus after: three times as much, or a third.
const CHANGE_STEPS = 12;

const THEMES = {
  light: { own: [0.84, 0.095], library: [0.89, 0.04], plain: 0.91, strongest: 0.76, faded: 0.95 },
  dark: { own: [0.51, 0.11], library: [0.4, 0.05], plain: 0.34, strongest: 0.53, faded: 0.26 },
};

/**
 * @param {number} lightness
 * @param {number} chroma
 * @param {number} hue
 */
const oklch = (lightness, chroma, hue) =>
  `oklch(${lightness.toFixed(3)} ${chroma.toFixed(3)} ${hue})`;

/**
 * Whether frames are coloured by their change, and not by their package.
 * @param {import('../data/types.js').Summary} summary
 */
export const showsChanges = (summary) => summary.isDiff || summary.hasNegatives;

/**
 * @param {import('../data/types.js').Context} context
 * @param {Set<Frame['thin']>} thinMatches
 */
export function createPalette({ summary, search }, thinMatches) {
  const theme = document.documentElement.dataset.theme === 'dark' ? THEMES.dark : THEMES.light;
  const style = getComputedStyle(document.documentElement);
  const plain = oklch(theme.plain, 0.005, 270);
  const faded = oklch(theme.faded, 0.004, 270);

  /** @type {Map<Func, string>} */
  const known = new Map();
  /** @type {string[]} */
  const shades = [];
  /** @param {Func} func */
  const byPackage = (func) => {
    const hash = hashOf(packageOf(func)) >>> 12;
    const [shade, hue] = [hash % 3, (hash >> 2) % 24];
    const [lightness, chroma] = func.isOwn ? theme.own : theme.library;
    const place = (hue * 3 + shade) * 2 + Number(func.isOwn);
    return (shades[place] ??= oklch(lightness + (shade - 1) * 0.02, chroma, hue * 15));
  };
  /** @param {Frame} frame */
  const byChange = ({ value, width }) => {
    const change = summary.isMean ? Math.sign(value) : value / width / FULL_CHANGE;
    const strength = Math.round(Math.min(Math.abs(change), 1) ** 0.7 * CHANGE_STEPS) / CHANGE_STEPS;
    return oklch(
      theme.plain + (theme.strongest - theme.plain) * strength,
      0.005 + 0.12 * strength,
      strength === 0 ? 270 : value > 0 ? GREW_HUE : SHRANK_HUE,
    );
  };
  /** @param {Func | null} func */
  const isFaded = (func) => search !== null && !search.keys.has(func?.key ?? '');
  /** @param {Func | null} func */
  const fillFunction = (func) => {
    if (search) return isFaded(func) ? faded : match;
    if (!func) return plain;
    const colour = known.get(func) ?? byPackage(func);
    known.set(func, colour);
    return colour;
  };

  const [text, muted, accent, match] = ['--text', '--muted', '--accent', '--match-frame'].map(
    (name) => style.getPropertyValue(name),
  );
  return {
    text,
    muted,
    accent,
    isFaded,
    /** @param {Func | null} func One of those above the zoom. */
    fillAbove: (func) => (search && !isFaded(func) ? match : faded),
    /** @param {Frame} frame */
    fillThin: ({ thin }) => (thinMatches.has(thin) ? match : plain),
    /** @param {Frame} frame */
    fill: (frame) =>
      showsChanges(summary) && !isFaded(frame.func) ? byChange(frame) : fillFunction(frame.func),
    fillFunction,
  };
}

/** @typedef {ReturnType<typeof createPalette>} Palette */
