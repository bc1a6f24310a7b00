/** As a ref, this scrolls to an element when it appears. */
export const keepInView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });
