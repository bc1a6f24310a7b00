import { showError, showToast } from "./toast";

export async function copyText(text: string) {
  if (!isSecureContext) return showError("The browser lets this page copy only over HTTPS.");
  await navigator.clipboard.writeText(text).then(() => showToast({ message: "Copied.", timeout: 1500 }), showError);
}

export function downloadText(text: string, name: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
