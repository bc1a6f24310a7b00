import { Button } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";

import { api } from "../api/client";
import { refetch } from "../files/refetch";
import { isOfMerge } from "../jobs/job";
import { isActive, isUnbuilt, retry, type Timeline } from "./builds";

/** `onRetried` gets the new build's id. */
export function CancelOrRetry({ build, onRetried }: { build: Timeline; onRetried: (id: number) => unknown }) {
  const canceling = useMutation({
    mutationFn: () => api.POST("/api/builds/{id}/cancel", { params: { path: { id: build.id } } }),
    onSuccess: () => refetch(["builds"]),
  });
  const retrying = useMutation({ mutationFn: () => retry(build), onSuccess: (id) => onRetried(id) });
  if (isActive(build))
    return <Button icon="stop" text="Cancel" loading={canceling.isPending} onClick={() => canceling.mutate()} />;
  if (!build.jobs.some(isUnbuilt)) return null;
  if (isOfMerge(build)) return <span className="muted">To retry, choose Run Affected in the merge.</span>;
  return <Button icon="refresh" text="Retry" loading={retrying.isPending} onClick={() => retrying.mutate()} />;
}
