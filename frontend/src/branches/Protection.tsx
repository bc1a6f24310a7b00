import { Switch } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";

import { api, type Schemas } from "../api/client";
import { refetch } from "../api/refetch";
import { useSession, useWorkbook } from "../workbook-state/context";
import type { Branch } from "./branches";

export function Protection({ branch }: { branch: Branch }) {
  const session = useSession();
  const isOwner = useWorkbook((state) => state.info?.role === "owner");
  const change = useMutation({
    async mutationFn(body: Schemas["BranchProtection"]) {
      await session.drafts.flush();
      await api.PUT("/api/workbooks/{id}/protection", { params: session.params, body });
      await refetch(["branches", session.id]);
    },
  });
  const disabled = !isOwner || change.isPending;
  return (
    <div className="branch-protection">
      <Switch
        label="Protect this branch"
        checked={branch.protected}
        disabled={disabled}
        onChange={() => change.mutate({ protected: !branch.protected })}
      />
      <p className="muted">Nobody can edit it. It changes only by a merge, which an owner completes.</p>
      <Switch
        label="Allow Run while protected"
        checked={branch.allows_runs}
        disabled={disabled || !branch.protected}
        onChange={() => change.mutate({ protected: true, allows_runs: !branch.allows_runs })}
      />
      <p className="muted">Editors can run its nodes by hand. Builds work either way.</p>
      {!isOwner && <em>Only an owner of the workbook can change these.</em>}
    </div>
  );
}
