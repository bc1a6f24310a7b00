type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
const SHOWN: Record<string, string> = {
  mod: IS_MAC ? "⌘" : "Ctrl",
  alt: IS_MAC ? "⌥" : "Alt",
  left: "←",
  right: "→",
  up: "↑",
  down: "↓",
  escape: "Esc",
  delete: "Del",
  plus: "+",
};
const NAMED: Record<string, string> = { " ": "space", "+": "plus" };

/** Returns a key press as commands name it, such as "mod+shift+a". */
export function comboOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }: Press): string {
  // Option, and layouts that are not Latin, turn a letter into another character.
  const letter = /^[^ -~]$|^Dead$/.test(key) && /^Key(.)$/.exec(code)?.[1];
  const name = NAMED[key] ?? (letter || key).toLowerCase().replace("arrow", "");
  // Whether a sign needs Shift depends on the layout.
  const isSign = /^[!-~]$/.test(key) && !/[a-z]/i.test(key);
  return [(ctrlKey || metaKey) && "mod", altKey && "alt", shiftKey && !isSign && "shift", name]
    .filter(Boolean)
    .join("+");
}

export const showCombo = (combo: string) =>
  combo
    .split("+")
    .map((part) => SHOWN[part] ?? part[0].toUpperCase() + part.slice(1))
    .join("+");
