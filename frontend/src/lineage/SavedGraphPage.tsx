import { Button } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useNavigate, useParams } from "react-router";
import { useStore } from "zustand";

import { api, ApiError, data } from "../api/client";
import { type Call } from "../api/live";
import { live } from "../api/liveQuery";
import { Failed } from "../api/Failed";
import { canEdit, useResource } from "../resources/useResource";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { GuardedButton } from "../ui/GuardedButton";
import { LeavingGuard } from "../ui/LeavingGuard";
import { LineageScreen } from "./LineageScreen";
import { Explorer, LINEAGE } from "./state/explorer";
import { addressOf, type View } from "./state/view";
import { OpenButton, SaveAsButton } from "./toolbar/SaveAndOpen";

interface Saved {
  snapshot: View;
  version: number;
}

export function SavedGraphPage() {
  const id = useParams().id!;
  const resource = useResource(id);
  const saved = useQuery({
    queryKey: [LINEAGE, "saved", id],
    queryFn: live(() => api.GET("/api/graphs/{id}", { params: { path: { id } } }) as Call<Saved>),
    enabled: resource.isSuccess,
    gcTime: 0,
  });

  const error = resource.error ?? saved.error;
  if (resource.data && saved.data && !(error instanceof ApiError))
    return <SavedGraph key={id} id={id} latest={saved.data} readOnly={!canEdit(resource.data)} />;
  return (
    <div className="lineage">
      <TopBar title="Data Lineage" />
      {error ? <Failed error={error} retry={resource.refetch} /> : <Waiting retry={saved.refetch} />}
    </div>
  );
}

function SavedGraph({ id, latest, readOnly }: { id: string; latest: Saved; readOnly: boolean }) {
  const navigate = useNavigate();
  const [explorer] = useState(() => new Explorer(latest.snapshot, readOnly));
  const [base, setBase] = useState(latest);
  const isChanged = useStore(explorer.store, (state) => !readOnly && state.view !== base.snapshot);
  const saving = useMutation({
    mutationFn: (snapshot: View) =>
      data(api.PUT("/api/graphs/{id}", { params: { path: { id } }, body: { snapshot, version: base.version } })),
    onMutate: (view) => explorer.set({ view }),
    onSuccess: ({ version }, snapshot) => setBase({ snapshot, version }),
  });

  useEffect(() => explorer.set({ readOnly }), [explorer, readOnly]);
  useEffect(() => {
    if (isChanged || latest.version <= base.version) return;
    setBase(latest);
    void explorer.open(latest.snapshot);
  }, [explorer, isChanged, latest, base]);

  function discard() {
    const newest = latest.version > base.version ? latest : base;
    setBase(newest);
    void explorer.open(newest.snapshot);
  }

  function exploreCopy() {
    const view = explorer.pinned();
    void navigate(addressOf(view), { state: { view } });
  }

  const actions = readOnly ? (
    <Button variant="minimal" icon="duplicate" text="Explore a copy" onClick={exploreCopy} />
  ) : (
    <>
      <OpenButton />
      {isChanged && <Button variant="minimal" icon="undo" text="Discard" onClick={discard} />}
      <SaveAsButton text="Save as…" />
      <GuardedButton
        size="small"
        intent="primary"
        text={isChanged ? "Save" : "Saved"}
        whyNot={!isChanged && "Nothing has changed."}
        loading={saving.isPending}
        onClick={() => saving.mutate(explorer.pinned())}
      />
      <LeavingGuard isChanged={isChanged}>This graph has changes that are not saved.</LeavingGuard>
    </>
  );
  return <LineageScreen explorer={explorer} resourceId={id} actions={actions} />;
}
