export type Theme = "system" | "light" | "dark";

const name = "errand theme";

export function currentTheme(): Theme {
  const stored = localStorage.getItem(name);
  return stored === "light" || stored === "dark" ? stored : "system";
}

/** Shows the page in a theme, which the browser then remembers. */
export function applyTheme(theme: Theme = currentTheme()): void {
  document.documentElement.dataset.theme = theme;
  if (theme === "system") localStorage.removeItem(name);
  else localStorage.setItem(name, theme);
}
