import { useQuery } from "@tanstack/react-query";

import { api, data } from "../api/client";

const POLL_MS = 2000;

/** Only a restore pauses a server, so one that is not paused needs no asking again. */
export const useServerPause = () =>
  useQuery({
    queryKey: ["pause"],
    queryFn: () => data(api.GET("/api/pause")),
    staleTime: Infinity,
    refetchInterval: ({ state }) => (state.data?.paused ? POLL_MS : false),
  }).data?.paused ?? false;
