/** The tab has one socket, on which the server keeps live views current. live/messages.py is the other end. */

import { create } from "zustand";

import { ApiError, goToSignIn, queryClient, type Question, questionOf } from "./client";
import { patched, type Step } from "./patches";

export type Place = Record<string, string | null>;

/** Another tab watches the same view. Its place is null once it has left. */
export interface Presence {
  tab: string;
  user: string;
  place: Place | null;
}

type LiveEvent = { view: number } & (
  | { kind: "patched"; turn: number; patch: Step[] }
  | { kind: "refusal"; turn: number; status: number; body: Record<string, unknown> }
  | ({ kind: "presence" } & Presence)
);

export type Call<T> = Promise<{ data?: T; response: Response }>;

export interface Watcher<T> {
  isWanted: () => boolean;
  onAnswer: (answer: T) => void;
  onRefusal: (error: ApiError) => void;
  /** The server has begun to watch, so earlier presences no longer count. */
  onStart?: () => void;
  onPresence?: (presence: Presence) => void;
}

const SIGNED_OUT = 4401;
// The server closes the socket at a message of over 256 KiB, and it would be sent again at each reconnection.
const MAX_QUESTION_BYTES = 260_000;
const watched = new Map<number, Pick<LiveView<unknown>, "hear" | "restart">>();
let socket: WebSocket | undefined;
let failures = 0;
let lastId = 0;

export const useConnection = create(() => ({ lost: false }));

/** Watches until the answer is the one that is waited for. */
export function until<T>(call: Call<T>, isAwaited: (answer: T) => boolean): Promise<T> {
  let isOver = false;
  return new Promise<T>((resolve, reject) => {
    const end = <Value>(settle: (value: Value) => void, value: Value) => {
      isOver = true;
      view.stop();
      settle(value);
    };
    const onAnswer = (answer: T) => void (isAwaited(answer) && end(resolve, answer));
    const onRefusal = (error: unknown) => end(reject, error);
    const view = new LiveView({ isWanted: () => !isOver, onAnswer, onRefusal });
    view.fetch(call).then(onAnswer, onRefusal);
  });
}

/** A live view is the answer of one route. It is fetched once, and then the server sends what changes in it. */
export class LiveView<T> {
  private id = 0;
  private question?: Question;
  // Events count only once the server has answered this turn, since an earlier one may be older than the fetch.
  private turn = 0;
  // The next patch applies to this value.
  private sent: unknown = null;

  constructor(private watcher: Watcher<T>) {}

  /** Fetch again to see one's own write at once, or to watch another address. */
  async fetch(call: Call<T>): Promise<T> {
    const turn = ++this.turn;
    let outcome: unknown;
    try {
      const answer = await call;
      outcome = answer.response;
      return answer.data as T;
    } catch (error) {
      outcome = error instanceof ApiError ? error.response : error;
      throw error;
    } finally {
      // By then the caller has seen the answer, and may want no more.
      setTimeout(() => turn === this.turn && this.watch(questionOf(outcome) ?? this.question));
    }
  }

  stop() {
    if (watched.delete(this.id)) send({ action: "unwatch", view: this.id });
  }

  /** Tells the others who watch this view where in it this tab is. */
  share(place: Place) {
    if (watched.has(this.id)) send({ action: "presence", view: this.id, place });
  }

  hear(event: LiveEvent) {
    if (event.kind === "presence") return this.watcher.onPresence?.(event);
    const isFirst = this.sent === null;
    this.sent = event.kind === "patched" ? patched(this.sent, event.patch) : null;
    if (isFirst && event.kind === "patched") this.watcher.onStart?.();
    if (event.turn !== this.turn) return;
    if (event.kind === "patched") this.watcher.onAnswer(this.sent as T);
    else this.watcher.onRefusal(new ApiError(event.status, event.body));
  }

  restart() {
    this.sent = null;
    this.ask();
  }

  private watch(question?: Question) {
    const isWanted = question && fitsInMessage(question) && this.watcher.isWanted();
    if (!isWanted || question.url !== this.question?.url || question.body !== this.question.body) this.stop();
    this.question = question;
    if (!isWanted) return;
    if (watched.has(this.id)) return this.ask();
    watched.set((this.id = ++lastId), this);
    this.restart();
  }

  private ask() {
    send({ action: "watch", view: this.id, turn: this.turn, ...this.question });
  }
}

const fitsInMessage = (question: Question) => new Blob([JSON.stringify(question)]).size <= MAX_QUESTION_BYTES;

function send(message: object) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** Opens the socket, and opens it again whenever it is lost. */
export function connect() {
  socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/live`);
  socket.onopen = () => {
    if (failures)
      void queryClient.refetchQueries({ type: "active", predicate: ({ state }) => state.status === "error" });
    failures = 0;
    useConnection.setState({ lost: false });
    for (const view of watched.values()) view.restart();
  };
  socket.onmessage = (message) => {
    const event: LiveEvent = JSON.parse(message.data);
    watched.get(event.view)?.hear(event);
  };
  socket.onclose = ({ code }) => {
    if (code === SIGNED_OUT) return goToSignIn();
    useConnection.setState({ lost: true });
    setTimeout(connect, Math.min(250 * 2 ** failures++, 5000));
  };
}
