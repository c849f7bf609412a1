// What can be told from the name of a function, and patterns that select one.

/** @typedef {import('./data/types.js').Func} Func */

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * A command without the folders of its absolute paths, which would fill the room there is.
 * @param {string} command
 */
export const shortCommand = (command) => command.replace(/(^| )\/\S*\/(?=\S)/g, '$1');

/**
 * Where the last element of a Go import path starts. Type arguments may hold slashes too.
 * @param {string} name
 */
function importPathLength(name) {
  return /^[\w.~%-]+\/(?:[\w.~%-]+\/)*(?=[\w~%-]+\.)/.exec(name)?.[0].length ?? 0;
}

/**
 * Ever shorter names, for ever narrower frames.
 * @param {Func} func
 */
export function shortNames({ name, symbol }) {
  if (!symbol) return [name, baseName(name)];
  const short = symbol.slice(importPathLength(symbol));
  const place = baseName(name.slice(name.indexOf(symbol) + symbol.length).trim());
  const member = /[\w$~]+(?:(?:\.func|\.gowrap|\.|-range)\d+)*$/.exec(short.slice(-200))?.[0];
  return [`${short} ${place}`.trim(), short, member ?? short];
}

/**
 * A Go or Java package, a C++ or Rust namespace, or else the script or binary.
 * @param {Func} func
 */
export function packageOf({ symbol, file, binary }) {
  const namespace = /^[<&]*(\w+)::/.exec(symbol)?.[1];
  if (namespace) return namespace;
  if (/\.(py|[cm]?js|ts|rb|php)$/.test(file)) return file;
  const java = /^([a-z]\w*(?:\.[a-z]\w*)+)\.[A-Z][\w$]*\./.exec(symbol)?.[1];
  const dot = symbol.indexOf('.', importPathLength(symbol));
  const isNative = /\.(c|cc|cpp|h|S)$/.test(file) || /\.(cold|part|isra|constprop)\b/.test(symbol);
  return java ?? (dot > 0 && !isNative ? symbol.slice(0, dot) : baseName(binary) || file);
}

/**
 * Such as "net/http/server.go:120".
 * @param {Func} func
 */
export function placeOf({ file, line, binary }) {
  return file ? `${file}${line ? `:${line}` : ''}` : baseName(binary);
}

/**
 * The same, with only the innermost folder.
 * @param {Func} func
 */
export function shortPlaceOf(func) {
  return placeOf(func)
    .split('/')
    .slice(-2)
    .join('/')
    .replace(/^\.+\//, '');
}

/**
 * A regex for exactly this text. Label filters give commas, equal signs and ampersands a meaning of their own,
 * so those are spelled in hex, like control characters.
 * @param {string} text
 */
export function escapePattern(text) {
  return text
    .replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')
    .replace(
      /[,=&\p{Cc}]/gu,
      (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
    );
}

/**
 * The name that a pattern from patternOf() stands for. Any other pattern stays as it is.
 * @param {string} pattern
 */
export function describePattern(pattern) {
  const literal = /^\^((?:[^\\.+*?()|[\]{}^$]|\\\W)*)\$$/.exec(pattern)?.[1];
  return literal?.replace(/\\(.)/g, '$1') ?? pattern;
}

/**
 * What selects it in a filter: its function, or else its file or its binary.
 * @param {Func} func
 */
export function patternOf({ name, symbol, file, binary }) {
  if (symbol) return `^${escapePattern(symbol)}$`;
  return `(^|/)${escapePattern(file || baseName(binary) || name)}$`;
}
