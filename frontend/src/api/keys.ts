/**
 * Chooses each write's Idempotency-Key. Two requests get the same one when the user meant one thing, and the server then
 * carries out only the first. It keeps nothing of a request that only reads, so that one is answered afresh.
 */

// The second click's request may have to wait for others.
const DOUBLE_CLICK_REACH_MS = 3000;
// After this long, the same request counts as a new one, whatever became of the first.
const IN_DOUBT_MS = 10 * 60_000;

export interface Write {
  key: string;
  content: string;
  at: number;
  /** The write is on its way, or its answer was lost. */
  inDoubt: boolean;
}

// randomUUID is missing from a page that is not served over HTTPS.
const newKey = () => Array.from(crypto.getRandomValues(new Uint32Array(5)), (part) => part.toString(36)).join("-");

export class Keys {
  /** This holds the last write to each address, so that on, off and on again are three writes. */
  private latest = new Map<string, Write>();
  private doubleClickAt = -Infinity;
  sentInThisGesture = false;

  constructor(private readonly now = () => Date.now()) {}

  /** A gesture starts with a key press, or with the first click of the mouse. */
  startGesture() {
    this.doubleClickAt = -Infinity;
    this.sentInThisGesture = false;
    for (const [url, write] of this.latest) if (!write.inDoubt) this.latest.delete(url);
  }

  repeatClick() {
    this.doubleClickAt = this.now();
  }

  begin(url: string, content: string): Write {
    const [last, at] = [this.latest.get(url), this.now()];
    const isTwin =
      last?.content === content &&
      (last.inDoubt ? at - last.at < IN_DOUBT_MS : at - this.doubleClickAt < DOUBLE_CLICK_REACH_MS);
    const write = { key: isTwin ? last.key : newKey(), content, at, inDoubt: true };
    this.latest.set(url, write);
    this.sentInThisGesture = true;
    return write;
  }

  /** Once a later request has changed something, an earlier one means something else: run, edit, and run again. */
  answered(write: Write, changedSomething: boolean) {
    write.inDoubt = false;
    if (changedSomething) for (const other of this.latest.values()) if (other.at < write.at) other.inDoubt = false;
  }
}
