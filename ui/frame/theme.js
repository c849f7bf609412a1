// Light or dark: as the system has it, unless the reader has chosen.

const STORAGE_KEY = 'stacktop-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (systemIsDark.matches ? 'dark' : 'light');

/**
 * A browser may refuse storage, and then a choice lasts as long as the page.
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
 * @param {() => void} onChange
 */
export function startTheme(onChange) {
  const { dataset } = document.documentElement;
  let chosen = withStorage((storage) => storage.getItem(STORAGE_KEY));
  dataset.theme = chosen ?? systemTheme();
  systemIsDark.addEventListener('change', () => {
    dataset.theme = chosen ?? systemTheme();
    onChange();
  });
  return () => {
    const theme = dataset.theme === 'dark' ? 'light' : 'dark';
    dataset.theme = theme;
    chosen = theme === systemTheme() ? null : theme;
    withStorage((storage) =>
      chosen ? storage.setItem(STORAGE_KEY, chosen) : storage.removeItem(STORAGE_KEY),
    );
    onChange();
  };
}
