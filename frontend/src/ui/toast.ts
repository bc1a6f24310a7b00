import { OverlayToaster, type Toaster, type ToastProps } from "@blueprintjs/core";

let toaster: Promise<Toaster> | undefined;

export function showToast(toast: ToastProps) {
  toaster ??= OverlayToaster.create({ position: "bottom", maxToasts: 3 });
  void toaster.then((ready) => ready.show(toast, typeof toast.message === "string" ? toast.message : undefined));
}

export function errorMessage(error: unknown): string {
  if (error instanceof TypeError && /fetch|network|load failed/i.test(error.message)) return "Can't reach the server.";
  return error instanceof Error ? error.message : String(error);
}

export function showError(error: unknown) {
  showToast({ message: errorMessage(error), intent: "danger", icon: "error", timeout: 8000 });
}
