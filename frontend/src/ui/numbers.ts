const significant = (text: string) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

/** Returns the number that was typed, or why it is none. No character is passed over, and no digit is changed. */
export function readNumber(typed: string): number | { problem: string } {
  const text = typed.trim();
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return { problem: "Enter a number, such as 1250.5." };
  const number = Number(text);
  return significant(String(number)) === significant(text) && Number.isFinite(number)
    ? number
    : { problem: "This number has more digits than can be kept." };
}

/** A part that is neither nothing nor all never reads as 0% or 100%. */
export function formatShare(part: number, whole: number): string {
  const share = part / whole;
  if (part > 0 && share < 0.001) return "<0.1%";
  if (part < whole && share > 0.999) return ">99.9%";
  return share.toLocaleString("en-US", { style: "percent", maximumFractionDigits: 1 });
}
