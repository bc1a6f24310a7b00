/** Every write is sent so that it happens once, despite a double click or a lost answer. No button need see to that. */

import { Keys } from "./keys";

const RESEND_AFTER_MS = [100, 400, 1000];
// A proxy gives these statuses when the server's answer did not reach it.
const NO_ANSWER = [502, 503, 504];
const CONTROLS = "button, a, [role=menuitem]";

const keys = new Keys();

/** This request keeps its body, since a Request's own can be read only once, and too late for a closing page. */
export class Resendable extends Request {
  readonly content: BodyInit | null;

  constructor(input: RequestInfo | URL, init?: RequestInit) {
    super(input, init);
    this.content = init?.body ?? null;
  }
}

export async function send(request: Request): Promise<Response> {
  const { method, url, content } = request as Resendable;
  // A file's chunk says where it belongs, so it can't be written twice.
  if (method === "GET" || content instanceof ArrayBuffer) return fetch(request);
  const write = keys.begin(url, `${method} ${content}`);
  request.headers.set("Idempotency-Key", write.key);
  const response = await untilAnswered(() => fetch(new Request(request, { body: content })));
  if (response.status < 500) keys.answered(write, response.headers.has("Idempotency-Outcome"));
  return response;
}

async function untilAnswered(attempt: () => Promise<Response>): Promise<Response> {
  for (const pause of RESEND_AFTER_MS) {
    try {
      const response = await whole(await attempt());
      if (!NO_ANSWER.includes(response.status)) return response;
    } catch (error) {
      // Any other error means that the caller gave up.
      if (!(error instanceof TypeError)) throw error;
    }
    await new Promise((resume) => setTimeout(resume, pause));
  }
  return whole(await attempt());
}

/** A connection can also break after the headers. */
async function whole(response: Response) {
  await response.clone().arrayBuffer();
  return response;
}

export function watchGestures() {
  let first: { control: Element; words: string | null } | null = null;
  const early = { capture: true };
  addEventListener("keydown", () => keys.startGesture(), early);
  addEventListener("mousedown", ({ detail }) => (detail > 1 ? keys.repeatClick() : keys.startGesture()), early);
  // A quick answer can put another button under a double click, such as Cancel in the place of Retry.
  function guard(event: MouseEvent) {
    const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
    if (event.detail === 1) first = control && { control, words: control.textContent };
    if (event.detail < 2 || !first || !keys.sentInThisGesture) return;
    if (control === first.control && control.textContent === first.words) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", guard, early);
}
