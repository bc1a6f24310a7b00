import { useQuery } from "@tanstack/react-query";

import { api } from "../api/client";
import { live } from "../api/liveQuery";

export const useServerPause = () =>
  useQuery({
    queryKey: ["pause"],
    queryFn: live(() => api.GET("/api/pause")),
  }).data?.paused ?? false;
