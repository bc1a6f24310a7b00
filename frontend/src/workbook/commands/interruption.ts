import { showToast } from "../../ui/toast";
import type { WorkbookSession } from "../../workbook-state/session";

/**
 * A change to the graph can take away the field that the user is typing in, and their next keys then go to the page.
 * The returned function says whether that is so, until they click, move the focus or press Escape.
 */
export function watchInterruption({ store }: WorkbookSession, fields: string, signal: AbortSignal) {
  let field: Element | null | undefined;
  const forget = () => (field = null);
  // The store calls this listener before the page is drawn again.
  const stop = store.subscribe(({ nodes }, previous) => {
    if (nodes === previous.nodes) return;
    field = document.activeElement?.closest(fields) ?? field;
    // A field that goes later, with its dialog or its menu, was closed by the user.
    setTimeout(() => field?.isConnected && forget());
  });
  signal.addEventListener("abort", stop);
  for (const type of ["pointerdown", "focusin"]) addEventListener(type, forget, { signal, capture: true });
  // The toast takes this key for itself.
  addEventListener("keydown", ({ key }) => key === "Escape" && forget(), { signal, capture: true });

  return () => {
    if (!field || field.isConnected) return false;
    showToast({ message: "What you were typing in was removed. Press Esc to use shortcuts again.", intent: "warning" });
    return true;
  };
}
