import { Button, Callout } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";

import { api } from "../api/client";
import { useMe } from "../api/me";
import { refetch } from "../api/refetch";
import { useServerPause } from "./useServerPause";

/** The banner shows only while the server is paused. */
export function PauseBanner() {
  const me = useMe();
  const isPaused = useServerPause();
  const resuming = useMutation({ mutationFn: () => api.DELETE("/api/pause"), onSuccess: () => refetch(["pause"]) });
  if (!isPaused) return null;
  return (
    <Callout compact intent="warning" icon={null} role="status" aria-label="Server paused" style={{ flex: "none" }}>
      <div className="row">
        <span className="grow">
          <b>Schedules, email and webhooks are paused</b>, because this server was restored from a backup.{" "}
          {me.is_superuser ? "Resume them once the original no longer runs." : "An admin can resume them."}
        </span>
        {me.is_superuser && (
          <Button
            intent="warning"
            text="Resume the server"
            style={{ flex: "none" }}
            loading={resuming.isPending}
            onClick={() => resuming.mutate()}
          />
        )}
      </div>
    </Callout>
  );
}
