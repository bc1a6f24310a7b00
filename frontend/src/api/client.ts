import { MutationCache, QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";

import { showError } from "../ui/toast";
import type { components, paths } from "./schema";
import { Resendable, send } from "./sending";

export type Schemas = components["schemas"];

/** The server refused a request. `body` holds what it sent beside the message. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly body: Record<string, unknown>,
    readonly response?: Response,
  ) {
    super(typeof body.detail === "string" ? body.detail : `The server answered ${status}.`);
  }
}

export const mistypedAddress = () => new ApiError(404, { detail: "This address is incomplete or mistyped." });

export const csrfToken = () => /(?:^|; )csrftoken=([^;]+)/.exec(document.cookie)?.[1] ?? "";

export function goToSignIn() {
  location.assign(`/sign-in?next=${encodeURIComponent(location.pathname + location.search)}`);
}

const hasMalformedId = ({ body }: ApiError) =>
  Object.entries(body.fields ?? {}).some(([field, problem]) => field === "id" || problem === "uuid_parsing");

/** A question is a request to a live view. One with a body is a POST. */
export interface Question {
  url: string;
  body: string | null;
}

const requests = new WeakMap<object, Resendable>();

/** Gives the question behind a response, or behind the error of a request that got none. */
export function questionOf(outcome: unknown): Question | undefined {
  const request = requests.get(outcome as object);
  return request && { url: request.url.slice(location.origin.length), body: request.content as string | null };
}

export const api = createClient<paths>({ Request: Resendable, fetch: send });
api.use({
  onRequest({ request }) {
    request.headers.set("X-CSRFToken", csrfToken());
  },
  onError({ request, error }) {
    if (error instanceof Error) requests.set(error, request as Resendable);
  },
  async onResponse({ request, response }) {
    requests.set(response, request as Resendable);
    if (response.status === 401) goToSignIn();
    if (response.ok) return;
    const error = new ApiError(response.status, await response.json().catch(() => ({})), response);
    // Only a mistyped address makes a page ask for a malformed id.
    const isMistyped = request.method === "GET" && hasMalformedId(error);
    throw isMistyped ? mistypedAddress() : error;
  },
});

/** Returns the answer of a call: `await data(api.GET(...))`. A refusal throws an ApiError. */
export async function data<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server may be on this machine, so the browser's idea of being offline says nothing.
    queries: { networkMode: "always", retry: (count, error) => !(error instanceof ApiError) && count < 2 },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError(error, _variables, _result, mutation) {
      if (!mutation.meta?.showsItsOwnError) showError(error);
    },
  }),
});
