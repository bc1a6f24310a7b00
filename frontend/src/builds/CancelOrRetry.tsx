import { Button } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";

import { api, data } from "../api/client";
import { refetch } from "../api/refetch";
import { askingFirst } from "../jobs/discarding";
import { isOfMerge } from "../jobs/job";
import { isActive, isUnbuilt, type Timeline } from "./builds";

/** `onRetried` gets the new build's id. */
export function CancelOrRetry({ build, onRetried }: { build: Timeline; onRetried: (id: number) => unknown }) {
  const params = { path: { id: build.id } };
  const canceling = useMutation({
    mutationFn: () => api.POST("/api/builds/{id}/cancel", { params }),
    onSuccess: () => refetch(["builds"]),
  });
  const retrying = useMutation({
    mutationFn: () =>
      askingFirst((agreed) => data(api.POST("/api/builds/{id}/retry", { params: { ...params, query: { agreed } } }))),
    onSuccess: (started) => started && onRetried(started.id),
  });
  if (isActive(build)) {
    if (!build.may_cancel) return null;
    return <Button icon="stop" text="Cancel" loading={canceling.isPending} onClick={() => canceling.mutate()} />;
  }
  if (isOfMerge(build) && build.jobs.some(isUnbuilt))
    return <span className="muted">To retry, choose Run Affected in the merge.</span>;
  if (!build.may_retry) return null;
  return <Button icon="refresh" text="Retry" loading={retrying.isPending} onClick={() => retrying.mutate()} />;
}
