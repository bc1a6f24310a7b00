import { type ReactNode, useEffect } from "react";
import { create } from "zustand";

const useDialog = create<{ dialog: ReactNode }>(() => ({ dialog: null }));
let opener: Element | null = null;

/** Shows a dialog that outlives the menu or row it came from. */
export function openDialog(dialog: ReactNode) {
  opener ??= document.activeElement;
  useDialog.setState({ dialog });
}

export const closeDialog = () => useDialog.setState({ dialog: null });

/** Says whether a dialog has been asked for, which is true before it is drawn. */
export const isDialogOpen = () =>
  useDialog.getState().dialog !== null || document.querySelector(".bp6-dialog") !== null;

export function CurrentDialog() {
  const dialog = useDialog((state) => state.dialog);
  useEffect(() => {
    if (dialog) return;
    // Blueprint hands the focus back only after a closing animation, which an unmounted dialog skips.
    if (opener instanceof HTMLElement) opener.focus();
    opener = null;
  }, [dialog]);
  return dialog;
}
