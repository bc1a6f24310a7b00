import { useCallback, useState } from "react";

/** Holds state that this browser keeps between visits. */
export function useRemembered<T>(name: string, initial: T): [T, (value: T) => void] {
  const key = `flintbook.${name}`;
  const [value, setValue] = useState<T>(() => JSON.parse(localStorage.getItem(key) ?? "null") ?? initial);
  const remember = useCallback(
    (next: T) => {
      setValue(next);
      localStorage.setItem(key, JSON.stringify(next));
    },
    [key],
  );
  return [value, remember];
}
