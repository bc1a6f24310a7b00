import { useState } from "react";

const PREFIX = "flintbook.typed ";
const KEPT_FOR_MS = 30 * 24 * 3600 * 1000;

export function keep(key: string, value: object) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // Full storage must not stop the text from reaching the server.
  }
}

function recall<T>(key: string): T | undefined {
  const entry = (name: string): { at: number; value: T } | null => JSON.parse(localStorage.getItem(name) ?? "null");
  for (const name of Object.keys(localStorage))
    if (name.startsWith(PREFIX) && Date.now() - entry(name)!.at > KEPT_FOR_MS) localStorage.removeItem(name);
  return entry(key)?.value;
}

/** Keeps typed text that is not ready to be sent. It outlives the component and the page. `place` must not change. */
export function useKept<T>(...place: unknown[]): [T | undefined, (value: T | undefined) => void] {
  const key = PREFIX + JSON.stringify(place);
  const [value, setValue] = useState(() => recall<T>(key));
  function change(value: T | undefined) {
    setValue(value);
    if (value === undefined) localStorage.removeItem(key);
    else keep(key, { at: Date.now(), value });
  }
  return [value, change];
}
