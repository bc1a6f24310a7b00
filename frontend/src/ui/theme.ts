import { create } from "zustand";

export type Theme = "system" | "light" | "dark";

const KEY = "flintbook.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function read() {
  const theme = (localStorage.getItem(KEY) ?? "system") as Theme;
  return { theme, dark: theme === "system" ? system.matches : theme === "dark" };
}

const useStore = create(read);

function apply() {
  useStore.setState(read());
  document.body.classList.toggle("bp6-dark", useStore.getState().dark);
}

apply();
system.addEventListener("change", apply);
addEventListener("storage", apply);

export const useDark = () => useStore((state) => state.dark);
export const useTheme = () => useStore((state) => state.theme);

export function setTheme(theme: Theme) {
  localStorage.setItem(KEY, theme);
  apply();
}
