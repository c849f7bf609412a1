// Hashes that are the same in every browser, since they go into URLs.

/** @param {string} text */
export function hashOf(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  return hash >>> 0;
}

/**
 * A few letters and digits that stand for a text.
 * @param {string} text
 */
export const idOf = (text) => hashOf(text).toString(36);
