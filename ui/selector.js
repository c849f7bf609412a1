// Writes a query of a store.

/** @typedef {[key: string, test: string, value: string]} Matcher */

/** @param {string} text */
function quote(text) {
  const escaped = text
    .replace(/["\\]/g, '\\$&')
    .replace(
      /[^ -~\u0080-\uffff]/g,
      (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
    );
  return `"${escaped}"`;
}

/**
 * @param {string} type
 * @param {Matcher[]} matchers
 */
export function printSelector(type, matchers) {
  /** @param {string} name */
  const bare = (name) => (/^\w+$/.test(name) ? name : quote(name));
  const tests = matchers.map(([key, test, value]) => `${bare(key)}${test}${quote(value)}`);
  return bare(type) + (tests.length ? `{${tests.join(',')}}` : '');
}
