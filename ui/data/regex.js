// Go's regular expressions, which the server takes, as JavaScript's.

/** @type {Record<string, string>} */
const CLASSES = {
  alnum: '0-9A-Za-z',
  alpha: 'A-Za-z',
  ascii: '\\x00-\\x7f',
  blank: '\\t ',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@\\[-`{-~',
  space: '\\t-\\r ',
  upper: 'A-Z',
  word: '\\w',
  xdigit: '0-9A-Fa-f',
};

/** @type {Record<string, string>} */
const SPELLINGS = { '\\A': '^', '\\z': '$', '\\a': '\\x07', '(?P<': '(?<' };

// A quotation, an escape, a bracket expression, or the start of a group with options.
const TOKEN =
  /\\Q[^]*?(?:\\E|$)|\\x\{|\\[^]|\[\^?\]?(?:\[:\^?\w+:\]|\\[^]|[^\]])*\]|\(\?(?:P?<[=!]?|[\w-]*[^])/g;

/** @param {string} text */
export const quote = (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&');

/** @param {string} token */
function refuse(token) {
  return new Error(`${token} is not supported in a one-file report`);
}

/** @param {string} token */
function translateEscape(token) {
  if (/^\\([^\w]|_|[bBdDsSwWfnrtvx0])$/.test(token)) return token;
  throw refuse(token);
}

/** @param {string} token */
function translate(token) {
  if (Object.hasOwn(SPELLINGS, token)) return SPELLINGS[token];
  if (token.startsWith('\\Q')) return quote(token.slice(2).replace(/\\E$/, ''));
  if (token.startsWith('\\')) return translateEscape(token);
  if (token === '(?:' || token === '(?<') return token;
  if (token.startsWith('(')) throw refuse(token);
  return token
    .replace(/^(\[\^?)\]/, '$1\\]')
    .replace(/\\x\{|\\[^]|\[:(\^?\w+):\]/g, (part, name) => {
      if (!name) return translateEscape(part);
      if (!Object.hasOwn(CLASSES, name)) throw refuse(part);
      return CLASSES[name];
    });
}

/**
 * The error names what is wrong, or the syntax that has no translation.
 * @param {string} pattern
 * @param {boolean} ignoresCase
 */
export function compileRegex(pattern, ignoresCase = false) {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length).replace(TOKEN, translate);
  try {
    return new RegExp(source, [...new Set(flags + (ignoresCase ? 'i' : ''))].join(''));
  } catch (error) {
    throw new Error(`invalid regex: ${String(error).split(': ').at(-1)}`, { cause: error });
  }
}
