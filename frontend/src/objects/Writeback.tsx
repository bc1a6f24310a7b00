import { Button, Callout, Tag } from "@blueprintjs/core";
import { useMutation } from "@tanstack/react-query";
import { Link } from "react-router";

import { api, data, type Schemas } from "../api/client";
import { countOf } from "../ui/time";
import { showToast } from "../ui/toast";

type Props = { store: Schemas["StoreInfo"] };

export const EditsWaiting = ({ count }: { count: number }) =>
  count > 0 && (
    <Tag minimal intent="warning" icon="edit" htmlTitle="Edits reach the writeback dataset when it is built">
      {countOf(count, "edit")} waiting
    </Tag>
  );

/** Where a type's data comes from, and where its edits go. */
export function Datasets({ store: { backing, writeback, waiting }, canBuild }: Props & { canBuild: boolean }) {
  const building = useMutation({
    mutationFn: (id: string) => data(api.POST("/api/builds", { body: { datasets: [id], strategy: "selected" } })),
    onSuccess: ({ id }) =>
      showToast({ message: "The build has started.", action: { text: "Open", href: `/builds/${id}` } }),
  });
  return (
    <>
      <span className="muted ellipsis">
        Backed by <Link to={`/datasets/${backing.id}`}>{backing.name}</Link>
        {writeback && (
          <>
            {" · writes back to "}
            <Link to={`/datasets/${writeback.id}`}>{writeback.name}</Link>
          </>
        )}
      </span>
      <EditsWaiting count={waiting} />
      {canBuild && writeback && waiting > 0 && (
        <Button
          size="small"
          icon="build"
          text="Build"
          loading={building.isPending}
          onClick={() => building.mutate(writeback.id)}
        />
      )}
    </>
  );
}

export const Problem = ({ store }: Props) =>
  store.problem && (
    <Callout compact intent="danger" role="alert" className="objects-problem">
      <b>This shows the last good data of {store.backing.name}.</b> {store.problem}
    </Callout>
  );
