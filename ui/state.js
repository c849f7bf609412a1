// The page's state, all of which is in the URL. From a server the view is the last element of the
// path and the rest is the query; in a one-file report everything is in the fragment.

/** @typedef {Record<string, string>} Changes By parameter, or `view`. An empty text removes one. */

export const isStandalone = document.getElementById('report') !== null;

const changed = new EventTarget();

function read() {
  if (isStandalone) return new URLSearchParams(location.hash.slice(1));
  const parameters = new URLSearchParams(location.search);
  parameters.set('view', location.pathname.slice(location.pathname.lastIndexOf('/') + 1));
  return parameters;
}

/** @param {string} name */
export function get(name) {
  return read().get(name) ?? '';
}

/**
 * Whether a text is one of the words for true that the command line takes.
 * @param {string} text
 */
export function isTrue(text) {
  return /^(true|t|yes|y|1)$/i.test(text);
}

/**
 * A relative link to the present state with some changes. It has no place unless they give one.
 * @param {Changes} changes
 */
export function link(changes) {
  const parameters = read();
  for (const [name, value] of Object.entries({ y: '', row: '', ...changes })) {
    if (value) parameters.set(name, value);
    else parameters.delete(name);
  }
  if (isStandalone) return `#${parameters}`;
  const view = parameters.get('view');
  parameters.delete('view');
  const query = String(parameters);
  return query ? `${view}?${query}` : `${view}`;
}

/**
 * @param {Changes} changes
 * @param {{isMinor?: boolean}} manner A minor change is no step of its own for Back.
 */
export function set(changes, { isMinor = false } = {}) {
  const target = link(changes);
  if (isMinor || target === link({})) history.replaceState(null, '', target);
  else history.pushState(null, '', target);
  changed.dispatchEvent(new Event('change'));
}

/**
 * Notes what the page shows already, so nobody is told.
 * @param {{y: string, row: string}} place
 */
export function setPlace(place) {
  if (place.y !== get('y') || place.row !== get('row')) history.replaceState(null, '', link(place));
}

/** @param {() => void} listener */
export function onChange(listener) {
  changed.addEventListener('change', listener);
  addEventListener('popstate', listener);
}
