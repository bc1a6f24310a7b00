export const focusCanvas = () => document.querySelector<HTMLElement>(".canvas")?.focus();
