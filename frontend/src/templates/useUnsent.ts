import { type FormEvent, useEffect, useEffectEvent, useRef, useState } from "react";

import { useSession } from "../workbook-state/context";
import { useKept } from "../workbook-state/kept";
import type { Setting } from "./api";
import type { Entry } from "./instance";

/** Returns the value that a field makes of typed text, or undefined for a field that is picked and not typed. */
function valueOf({ parameter: { type }, value }: Entry, text: string): Setting | undefined {
  const word = text.trim();
  if (type === "text") return text;
  if (type === "number") return word || null;
  if (type !== "list" && type !== "numbers") return undefined;
  const words = Array.isArray(value) ? value : [];
  return word && words.at(-1) !== word ? [...words, word] : value;
}

/**
 * A field sends its text only on Enter or when it is left, since half a number would be refused. The browser keeps the
 * text until the server has it. After a reload it is sent. It is `left` for the user if that is refused, or if the
 * value has changed meanwhile.
 */
export function useUnsent(node: string, entry: Entry, send: (value: Setting) => Promise<boolean>) {
  const { id, branch, state } = useSession();
  const stored = JSON.stringify(entry.value);
  const place = [state.info?.viewer, id, branch, node, entry.parameter.name];
  const [kept, setKept] = useKept<{ text: string; over: string }>(...place);
  const isNew = (text: string) => ![undefined, stored].includes(JSON.stringify(valueOf(entry, text)));
  const [isLeft, setLeft] = useState(Boolean(kept && kept.over !== stored && isNew(kept.text)));
  const keystrokes = useRef(0);

  function onInput({ target }: FormEvent) {
    const text = (target as HTMLInputElement).value;
    keystrokes.current++;
    setKept(isNew(text) ? { text, over: stored } : undefined);
    setLeft(false);
  }

  async function onChange(value: Setting) {
    const sentAt = keystrokes.current;
    const isStored = await send(value);
    if (sentAt !== keystrokes.current) return;
    if (isStored) setKept(undefined);
    setLeft(!isStored);
  }

  const discard = () => setKept(undefined);
  const apply = () => (kept && isNew(kept.text) ? onChange(valueOf(entry, kept.text)!) : discard());
  const recover = useEffectEvent(() => kept && !isLeft && apply());
  useEffect(() => void recover(), []);
  return { onInput, onChange, left: isLeft ? kept?.text : undefined, apply, discard };
}
