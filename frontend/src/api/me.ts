import { useSuspenseQuery } from "@tanstack/react-query";

import { api, data } from "./client";

/** Returns the signed-in user. The shell waits for it before it shows any screen. */
export function useMe() {
  return useSuspenseQuery({ queryKey: ["me"], queryFn: () => data(api.GET("/api/me")), staleTime: 60_000 }).data;
}
