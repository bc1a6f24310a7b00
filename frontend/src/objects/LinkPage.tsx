import { Button } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";

import { api, ApiError } from "../api/client";
import { live } from "../api/liveQuery";
import { Failed } from "../api/Failed";
import { ResourcePicker } from "../resources/picker/ResourcePicker";
import { TopBar } from "../shell/TopBar";
import { Waiting } from "../table/Notice";
import { closeDialog, openDialog } from "../ui/dialogs";
import { at, OBJECTS } from "./api";
import { History } from "./History";
import "./objects.css";
import { Datasets, Problem } from "./Writeback";

export function LinkPage() {
  const id = useParams().id!;
  const query = useQuery({
    queryKey: [OBJECTS, "link", id],
    queryFn: live(() => api.GET("/api/link-types/{id}", at(id))),
  });
  const { data: link, error, refetch } = query;
  const renewing = useMutation({
    mutationFn: (backing?: string) => api.PUT("/api/link-types/{id}", { params: { path: { id }, query: { backing } } }),
    onSuccess: () => refetch().then(closeDialog),
  });
  if (!link || error instanceof ApiError) {
    return (
      <div className="tabbed-page">
        <TopBar title="Link type" />
        {error ? <Failed error={error} retry={refetch} /> : <Waiting retry={refetch} />}
      </div>
    );
  }
  const { from_type: from, to_type: to, store } = link;
  const chooseDataset = () =>
    openDialog(
      <ResourcePicker
        title="Choose another join dataset"
        kinds={["dataset"]}
        confirmText="Choose"
        onPick={([dataset]) => renewing.mutate(dataset.id)}
        onClose={closeDialog}
        footer={() => <span className="muted">It needs the columns {link.columns.join(" and ")}. The edits stay.</span>}
      />,
    );
  return (
    <div className="tabbed-page">
      <TopBar resourceId={id}>
        {store && link.can_edit && (
          <Button variant="minimal" icon="exchange" text="Join dataset" onClick={chooseDataset} />
        )}
      </TopBar>
      <div className="tabbed-bar row">
        <span className="ellipsis">
          <Link to={`/object-types/${from.id}`}>{from.name}</Link> {store ? "↔" : "→"}{" "}
          <Link to={`/object-types/${to.id}`}>{to.name}</Link>
        </span>
        <span className="muted ellipsis grow">
          {store ? `Many to many, by ${link.columns.join(" and ")}` : `Many to one, by ${link.foreign_key}`}
        </span>
        {store && <Datasets store={store} canBuild={link.can_edit} />}
        {store?.backing && link.can_edit && (store.problem || !store.writeback) && (
          <Button
            size="small"
            text="Save definition"
            loading={renewing.isPending}
            onClick={() => renewing.mutate(undefined)}
          />
        )}
      </div>
      {store && (
        <Problem store={store}>
          {link.can_edit && <Button size="small" text="Choose another dataset…" onClick={chooseDataset} />}
        </Problem>
      )}
      <div className="tabbed-panel">
        <div className="objects-sheet">
          <span className="muted">
            Link and unlink from an object's page.
            {!store && ` That sets ${link.foreign_key}, so it is among the edits of ${from.name}.`}
          </span>
          {store && <History id={id} />}
        </div>
      </div>
    </div>
  );
}
