import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";

import { goToSignIn, queryClient } from "./client";

/**
 * A hint that something changed. "watching" comes on every connection, when events may have been missed, and
 * "denied" when the resource can't be viewed. "access" goes to every listener: rights changed somewhere.
 */
export interface LiveEvent {
  kind: string;
  resource?: string;
  [field: string]: unknown;
}

interface Listener {
  resource: string | null;
  handle: (event: LiveEvent) => void;
}

const SIGNED_OUT = 4401;
const listeners = new Set<Listener>();
let socket: WebSocket | undefined;
let failures = 0;

export const useConnection = create(() => ({ lost: false }));

function send(action: string, resource: string, place?: Record<string, string | null>) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ action, resource, place }));
}

function watchAll() {
  for (const resource of new Set([...listeners].map((listener) => listener.resource))) {
    if (resource) send("watch", resource);
  }
}

function dispatch(event: LiveEvent) {
  for (const listener of [...listeners]) {
    if (event.kind === "access" || listener.resource === (event.resource ?? null)) listener.handle(event);
  }
}

function connect() {
  socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/live`);
  socket.onopen = () => {
    if (failures)
      void queryClient.refetchQueries({ type: "active", predicate: ({ state }) => state.status === "error" });
    failures = 0;
    useConnection.setState({ lost: false });
    watchAll();
    dispatch({ kind: "watching" });
  };
  socket.onmessage = (message) => {
    const event: LiveEvent = JSON.parse(message.data);
    // A right that was denied may be back.
    if (event.kind === "access") watchAll();
    dispatch(event);
  };
  socket.onclose = ({ code }) => {
    if (code === SIGNED_OUT) return goToSignIn();
    useConnection.setState({ lost: true });
    setTimeout(connect, Math.min(250 * 2 ** failures++, 5000));
  };
}

/** Hears a resource's events, or with null the user's own. Returns the way to stop. */
export function listen(resource: string | null, handle: (event: LiveEvent) => void): () => void {
  const listener = { resource, handle };
  listeners.add(listener);
  if (!socket) connect();
  if (resource) send("watch", resource);
  return () => {
    listeners.delete(listener);
    if (resource && ![...listeners].some((other) => other.resource === resource)) send("unwatch", resource);
  };
}

export function useLive(resource: string | null, handle: (event: LiveEvent) => void) {
  const onEvent = useEffectEvent(handle);
  useEffect(() => listen(resource, (event) => onEvent(event)), [resource]);
}

/** Others who watch the resource get {kind: "presence", tab, user, place}, and {kind: "left", tab} in the end. */
export function sharePlace(resource: string, place: Record<string, string | null>) {
  send("presence", resource, place);
}
