/* global document, localStorage, matchMedia */
// Runs before the first paint, on the sign-in pages too. src/shell/theme.ts follows later changes.
{
  const theme = localStorage.getItem("flintbook.theme") ?? "system";
  const dark = theme === "system" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
  document.body.classList.toggle("bp6-dark", dark);
}
