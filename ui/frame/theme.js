// Light or dark: as the URL says, or else as the reader last chose, or else as the system has it.

import * as state from '../state.js';

const STORAGE_KEY = 'stacktop-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (systemIsDark.matches ? 'dark' : 'light');

/**
 * A browser may refuse storage, and then a choice is only in the URL.
 * @param {(storage: Storage) => string | null | void} use
 */
function withStorage(use) {
  try {
    return use(localStorage) ?? null;
  } catch {
    return null;
  }
}

/**
 * Returns what switches to the other theme.
 * @param {() => void} onSystemChange
 */
export function startTheme(onSystemChange) {
  const { dataset } = document.documentElement;
  function apply() {
    const choices = [state.get('theme'), withStorage((storage) => storage.getItem(STORAGE_KEY))];
    dataset.theme = choices.find((name) => name === 'light' || name === 'dark') ?? systemTheme();
  }
  apply();
  state.onChange(apply);
  systemIsDark.addEventListener('change', () => {
    apply();
    onSystemChange();
  });
  return () => {
    const theme = dataset.theme === 'dark' ? 'light' : 'dark';
    withStorage((storage) =>
      theme === systemTheme()
        ? storage.removeItem(STORAGE_KEY)
        : storage.setItem(STORAGE_KEY, theme),
    );
    state.set({ theme }, { isMinor: true });
  };
}
