import { useEffect } from "react";

import { type Command, isEnabled, refusalOf, targetOf } from "../../commands/command";
import { comboOf } from "../../commands/keys";
import { isDialogOpen } from "../../ui/dialogs";
import { showToast } from "../../ui/toast";
import { useSession } from "../../workbook-state/context";
import { useUi } from "../../workbook-state/ui";
import { pasteText, writeNodes } from "./clipboard";
import { watchInterruption } from "./interruption";
import { COMMANDS } from "./registry";

const TEXT = "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio])";
const OVERLAY = ".bp6-dialog, .bp6-overlay-open .bp6-menu, .color-groups";
const GRAPH = ".canvas, .contents, .workbook-tools";
// The browser turns these commands' keys into clipboard events, which need no permission.
const NATIVE = [COMMANDS.copy, COMMANDS.paste];

/** Tests the event's path, since its own handlers may have moved the focus or removed its target by now. */
const cameFrom = (event: Event) => (selector: string) =>
  event.composedPath().some((place) => place instanceof Element && place.matches(selector));

const hasFocus = (selector: string) => Boolean(document.activeElement?.closest(selector));

function reaches(reach: Command["reach"], event: Event): boolean {
  // A clipboard event starts at the selected text, which need not have the focus.
  const isKey = event instanceof KeyboardEvent;
  const isIn = isKey ? cameFrom(event) : hasFocus;
  if (isDialogOpen() || isIn(OVERLAY)) return false;
  if (reach === "everywhere") return true;
  if (isIn(TEXT)) return false;
  if (reach === "outside text") return true;
  const { fullScreen, addingNode } = useUi.getState();
  const isNowhere = (isKey ? event.target : document.activeElement) === document.body;
  return !fullScreen && !addingNode && (isNowhere || isIn(GRAPH));
}

/** An open menu shows keys, and they act on what it was opened for, which need not be the selection. */
const menuItemFor = (combo: string) =>
  [...document.querySelectorAll<HTMLElement>(".bp6-overlay-open .bp6-menu [data-key]")].findLast(
    (item) => item.dataset.key === combo,
  );

export function useShortcuts() {
  const session = useSession();

  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    const isInterrupted = watchInterruption(session, TEXT, signal);

    function allows(command: Command) {
      const target = targetOf(session);
      const refusal = refusalOf(command, target);
      if (refusal) showToast({ message: refusal, icon: "lock" });
      return isEnabled(command, target);
    }

    function onKeyDown(event: KeyboardEvent) {
      if (isInterrupted()) return;
      // AltGr types characters, and Windows reports it as Ctrl+Alt.
      if (event.defaultPrevented || event.isComposing || event.getModifierState("AltGraph")) return;
      const combo = comboOf(event);
      const item = menuItemFor(combo);
      if (item) {
        event.preventDefault();
        return item.click();
      }
      const command = Object.values(COMMANDS).find(({ keys }) => keys?.includes(combo));
      if (!command || NATIVE.includes(command) || !reaches(command.reach, event)) return;
      if (["enter", "space"].includes(combo) && cameFrom(event)("button, a, input")) return;
      // This Escape has closed a field, and must do nothing more.
      if (combo === "escape" && !(event.target as Node).isConnected) return;
      event.preventDefault();
      const repeats = /left|right|up|down|z$|^(plus|=|-)$/.test(combo);
      if ((repeats || !event.repeat) && allows(command)) command.run(targetOf(session));
    }

    function onCopy(event: ClipboardEvent) {
      const { selection } = session.state;
      const copiesText = !document.activeElement?.closest(".canvas") && getSelection()?.toString();
      if (event.defaultPrevented || !selection.length || copiesText || !reaches(undefined, event)) return;
      writeNodes(event, session.state, selection);
      if (event.type === "cut" && allows(COMMANDS.delete)) COMMANDS.delete.run(targetOf(session));
    }

    function onPaste(event: ClipboardEvent) {
      if (event.defaultPrevented || isInterrupted() || !reaches(undefined, event)) return;
      if (!allows(COMMANDS.paste)) return;
      void pasteText(session, event.clipboardData?.getData("text/plain") ?? "");
    }

    addEventListener("keydown", onKeyDown, { signal });
    addEventListener("copy", onCopy, { signal });
    addEventListener("cut", onCopy, { signal });
    addEventListener("paste", onPaste, { signal });
    return () => listening.abort();
  }, [session]);
}
