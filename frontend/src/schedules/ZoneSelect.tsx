import { HTMLSelect } from "@blueprintjs/core";
import { useQuery } from "@tanstack/react-query";

import { api, data } from "../api/client";

export function ZoneSelect({ zone, onChange }: { zone: string; onChange: (zone: string) => void }) {
  const zones = useQuery({
    queryKey: ["time zones"],
    queryFn: () => data(api.GET("/api/time-zones")),
    staleTime: Infinity,
  });
  return (
    <HTMLSelect
      aria-label="Time zone"
      style={{ maxWidth: 170, textOverflow: "ellipsis" }}
      options={[...new Set(["UTC", zone, ...(zones.data ?? [])])]}
      value={zone}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
