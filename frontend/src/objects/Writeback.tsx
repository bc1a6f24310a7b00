import { Button, Callout, Tag } from "@blueprintjs/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { api, data, type Schemas } from "../api/client";
import { live } from "../api/liveQuery";
import { MASTER } from "../resources/useDataset";
import { countOf } from "../ui/time";
import { showToast } from "../ui/toast";
import { at, OBJECTS } from "./api";

type Props = { store: Schemas["StoreInfo"] };

export const EditsWaiting = ({ count }: { count: number }) =>
  count > 0 && (
    <Tag minimal intent="warning" icon="edit" htmlTitle="Edits reach the writeback dataset when it is built">
      {countOf(count, "edit")} waiting
    </Tag>
  );

/** Shows where a type's data comes from, and where its edits go. */
export function Datasets({ store: { backing, writeback, waiting }, canBuild }: Props & { canBuild: boolean }) {
  const building = useMutation({
    mutationFn: (id: string) => data(api.POST("/api/builds", { body: { datasets: [id], strategy: "selected" } })),
    onSuccess: ({ id }) =>
      showToast({ message: "The build has started.", action: { text: "Open", href: `/builds/${id}` } }),
  });
  // Waiting edits already tell that the dataset is out of date, and asking for the other causes walks the whole graph.
  const causes = useQuery({
    queryKey: [OBJECTS, "out of date", writeback?.id],
    queryFn: live(() =>
      api.POST("/api/lineage/datasets/{id}/reasons", { ...at(writeback!.id), body: { branch: MASTER } }),
    ),
    enabled: Boolean(backing && writeback) && waiting === 0,
  }).data?.flatMap(({ reasons }) => reasons.map(({ message }) => message));
  if (!backing) return <EditsWaiting count={waiting} />;
  const isBehindSource = waiting === 0 && Boolean(causes?.length);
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
      {isBehindSource && (
        <Tag minimal intent="warning" icon="outdated" htmlTitle={causes!.join(" ")}>
          Out of date
        </Tag>
      )}
      {canBuild && writeback && (waiting > 0 || isBehindSource) && (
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

/** `children` is the way to choose another dataset. */
export const Problem = ({ store: { backing, lack, problem }, children }: Props & { children: ReactNode }) =>
  (lack || problem) && (
    <Callout compact intent="danger" role="alert" className="objects-problem">
      {backing ? (
        <>
          <b>This shows the last good data of {backing.name}.</b> {problem}
        </>
      ) : (
        <>
          <b>{lack}</b> Its edits are kept, and apply again once it has a dataset. {children}
        </>
      )}
    </Callout>
  );
