export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

const SLOT = "convoke.theme";

export function savedTheme(): Theme {
  return THEMES.find((theme) => theme === localStorage.getItem(SLOT)) ?? "system";
}

export function applyTheme(theme: Theme): void {
  localStorage.setItem(SLOT, theme);
  document.documentElement.dataset.theme = theme;
}
